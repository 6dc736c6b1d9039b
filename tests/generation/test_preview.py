import re

from jobs.models import Job
from tests.support import writer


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
