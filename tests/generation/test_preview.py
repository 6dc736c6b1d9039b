import re

from accounts.models import Member
from jobs.models import Job
from tests.support import rows, writer


def test_a_page_starts_only_the_plan_that_it_previewed(cast, model):
    model(writer.scenario)

    def send(**more):
        form = {"writer": "writer", "seed": 1, "paradigm": "1.1.1", "per_cell": 1}
        return cast.lead.browser.post("/p/som/generate", form | more)

    preview = send().text
    assert "No token budget is set." in preview and "Not started" not in preview
    signature = re.search(r'name="start" value="(\w+)"', preview)[1]
    changed = send(start=signature, token_budget=500).text
    assert "Not started" in changed and "No token budget is set." not in changed
    assert not Job.objects.exists()
    assert send(start=signature).status_code == 302
    assert Job.objects.get().units.count() == 4


def test_flagged_parents_are_counted_but_not_for_a_lead_who_takes_seats(cast, model):
    cast.load(rows.single(evidence=["没有这句"]), rows.single(story="另一个故事。"))
    model(lambda body: "unused")

    def warnings():
        asked = {"writer": "writer", "kind": ["surface", "control"], "dry_run": True}
        return " ".join(cast.lead.post("projects/som/rewrites", **asked).json()["warnings"])

    assert "Parent items with an open flag: 1." in warnings()
    Member.objects.filter(user=cast.lead.user).update(is_reviewer=True)
    assert "flag" not in warnings()
