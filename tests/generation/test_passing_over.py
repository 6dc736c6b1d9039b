"""A job stops half way, the bank changes or another job does the work, and then the first goes on."""

import re
from collections import Counter

import pytest

from annotation.models import Item
from gateway import structured
from generation.models import Candidate
from jobs import units
from jobs.models import Job
from jobs.runner import work_here, work_unit
from tests.generation.test_hardening import Probe, variants
from tests.support import rows, writer
from tests.support.cast import REVISE
from tests.support.model_server import Fault

OPTIONS = [option["text"] for option in writer.single()["options"]]
ORDERS = {
    "rewrites": {"kind": ["power"]},
    "hardenings": {"probe": ["probe"]},
    "generations": {"paradigm": ["1.1.1"], "only_empty": True},
}


def reply(body):
    prompt = body["messages"][0]["content"]
    if not re.search(r'^\{"story"', prompt, re.MULTILINE):
        return writer.scenario(body)
    parent = writer.original(body)
    if "items" in parent:
        echoed = writer.echo(body)
        items = [each | {name: writer.single()[name] for name in ("rationale", "evidence")} for each in echoed["items"]]
        for option in (option for item in items for option in item["options"]):
            option["reason"] = "理由"
        return writer.outranked(echoed | writer.story(0) | {"story": parent["story"], "items": items})
    if REVISE["note"] in prompt:
        return {"story": parent["story"], "knowledge": [], "item": writer.single("改好的问题？"), "note": "改了问法。"}
    written = variants(f"{writer.filler(parent['story'], 3)}题3")
    written["variants"][0]["story"] = parent["story"] + "赵明走了。"
    return written


class Lab:
    def __init__(self, cast, model):
        self.cast, self.seed = cast, 0
        self.writer, self.probe = model(reply), model(Probe(), "probe")

    @property
    def calls(self):
        return len(self.writer.requests) + len(self.probe.requests)

    def parents(self, scenarios=4, each=1):
        stories = [writer.story(number, size=100)["story"] for number in range(scenarios)]
        return self.cast.load(
            *(
                rows.single(story=story, question=f"{writer.filler(story + str(at), 3)}题1", options=OPTIONS)
                for story in stories
                for at in range(each)
            )
        )

    def start(self, path, **body):
        self.seed += 1
        body = {"writer": "writer", "seed": self.seed, **ORDERS.get(path, {}), **body}
        response = self.cast.lead.post(path if "/" in path else f"projects/som/{path}", **body)
        assert response.status_code == 201, response.text
        return Job.objects.get(pk=response.json()["id"])

    def act(self, job, verb):
        assert self.cast.lead.post(f"jobs/{job.pk}/{verb}").status_code == 200

    def outcomes(self, job):
        work_here(job)
        shown = self.cast.lead.get(f"jobs/{job.pk}").json()
        assert (shown["state"], shown["failures"]) == ("done", {})
        return shown["outcomes"]

    def discard(self, *items):
        for item in items:
            assert self.cast.lead.post(f"items/{item.pk}/discard", note="不要了。").status_code == 200

    def to_repair(self):
        [item] = self.parents(1)
        self.cast.ann.review(REVISE)
        self.cast.ben.review(REVISE)
        return item


@pytest.fixture
def lab(cast, model):
    return Lab(cast, model)


@pytest.fixture
def during_the_call(monkeypatch):
    """Does something once, between the writer's reply and the commit. The server's thread can't see the database."""

    def arrange(action):
        real, waiting = structured.ask_for, [action]

        def ask_for(*args, **options):
            replied = real(*args, **options)
            while waiting:
                waiting.pop()()
            return replied

        monkeypatch.setattr("generation.writing.writer.ask_for", ask_for)

    return arrange


def work_one(job):
    work_unit(*units.claim(job_id=job.pk))


def written():
    """How many model-written scenarios each parent, or else each cell, has."""
    story = "current__scenario_revision"
    made = Item.objects.filter(current__model_written=True).exclude(status="discarded")
    found = made.values_list("scenario", "parent__item__scenario", f"{story}__perspective", f"{story}__length")
    return Counter(tuple(place) for _scenario, *place in found.distinct())


def success(path):
    return "hardened" if path == "hardenings" else "accepted"


@pytest.mark.slow
@pytest.mark.parametrize("stop", ["cancel", "fail"])
@pytest.mark.parametrize("path", ORDERS)
def test_what_a_second_job_has_made_is_neither_made_nor_paid_for_again(lab, path, stop):
    lab.parents()
    first = lab.start(path)
    work_one(first)
    if stop == "cancel":
        lab.act(first, "cancel")
    else:
        lab.writer.reply = lambda body: Fault.bad_request()
        work_here(first)
        lab.writer.reply, lab.probe.reply = reply, Probe()
    assert lab.outcomes(lab.start(path)) == {success(path): 3}
    paid = lab.calls
    lab.act(first, "resume" if stop == "cancel" else "retry")
    assert lab.outcomes(first) == {success(path): 1, "already_made": 3}
    assert (list(written().values()), lab.calls) == ([1] * 4, paid)
    assert "Passed over: made in the meantime: 3" in lab.cast.lead.page(f"/jobs/{first.pk}")
    assert lab.cast.lead.page(f"/jobs/{first.pk}/results?outcome=already_made").count("<h2>") == 3


@pytest.mark.slow
@pytest.mark.parametrize("path", ORDERS)
def test_of_two_units_that_start_together_one_does_the_work(lab, path):
    lab.parents()
    first = lab.start(path)
    lab.act(first, "cancel")
    second = lab.start(path)
    lab.act(first, "resume")
    for _ in range(4):
        for unit in [*units.claim(job_id=first.pk), *units.claim(job_id=second.pk)]:
            work_unit(unit)
    assert (lab.outcomes(first), lab.outcomes(second)) == ({"being_made": 4}, {success(path): 4})
    assert (list(written().values()), len(lab.writer.requests)) == ([1] * 4, 4)


@pytest.mark.slow
@pytest.mark.parametrize("path", ORDERS)
def test_a_reply_that_arrives_after_another_job_has_done_the_work_adds_nothing(lab, during_the_call, path):
    lab.parents()
    first = lab.start(path)

    def overtake():
        lab.act(first, "cancel")
        assert lab.outcomes(lab.start(path)) == {success(path): 4}
        lab.act(first, "resume")

    during_the_call(overtake)
    assert (lab.outcomes(first), list(written().values())) == ({"already_made": 4}, [1] * 4)


def test_a_cell_is_filled_up_to_the_number_asked_for_and_a_plain_job_always_adds(lab):
    cell = {"perspective": "third_person", "length": "short"}
    first = lab.start("generations", per_cell=3, **cell)
    lab.act(first, "cancel")
    plain = lab.start("generations", only_empty=False, **cell)
    lab.act(plain, "cancel")
    lab.outcomes(lab.start("generations", **cell))
    lab.act(first, "resume")
    assert lab.outcomes(first) == {"accepted": 2, "already_made": 1}
    lab.act(plain, "resume")
    assert (lab.outcomes(plain), list(written().values())) == ({"accepted": 1}, [4])


@pytest.mark.parametrize(("was_empty", "outcomes"), [(True, {"already_made": 4}), (False, {"accepted": 4})])
def test_a_job_of_the_first_version_is_taken_to_fill_cells_if_all_were_empty(lab, was_empty, outcomes):
    if not was_empty:
        lab.outcomes(lab.start("generations", perspective="third_person", length="short"))
    old = lab.start("generations", only_empty=was_empty)
    del old.params["fill_to"]
    old.save()
    lab.act(old, "cancel")
    lab.outcomes(lab.start("generations"))
    lab.act(old, "resume")
    assert lab.outcomes(old) == outcomes


@pytest.mark.slow
@pytest.mark.parametrize("path", ["rewrites", "hardenings"])
def test_parents_that_were_discarded_edited_or_drawn_as_catches_cost_nothing(lab, path):
    lab.parents(1)
    job = lab.start(path)
    assert lab.cast.lead.post("projects/som/catches", count=1).status_code in (200, 201)
    assert lab.outcomes(job) == {"parent_discarded": 1}
    stories = [writer.story(f"more{number}", size=100)["story"] for number in range(3)]
    discarded, edited, explained = lab.cast.load(
        *(rows.single(story=story, question="母题1", options=OPTIONS) for story in stories)
    )
    job = lab.start(path)
    lab.discard(discarded)
    lab.cast.lead.edit(edited, question="改过的题1")
    lab.cast.lead.edit(explained, rationale="只改了解析。")
    work_one(job)
    work_one(job)
    assert lab.calls == 0
    assert lab.outcomes(job) == {"parent_discarded": 1, "parent_changed": 1, success(path): 1}
    assert list(Item.objects.exclude(parent=None).values_list("parent__item", flat=True)) == [explained.pk]


@pytest.mark.slow
@pytest.mark.parametrize("path", ["rewrites", "hardenings"])
def test_a_new_job_takes_an_edited_parent_that_a_waiting_job_will_pass_over(lab, path):
    edited, _other = lab.parents(2)
    first = lab.start(path)
    lab.cast.lead.edit(edited, question="改过的题1")
    assert lab.outcomes(lab.start(path)) == {success(path): 1}
    assert lab.outcomes(first) == {"parent_changed": 1, success(path): 1}


@pytest.mark.slow
@pytest.mark.parametrize("change", ["discarded", "changed"])
@pytest.mark.parametrize("path", ["rewrites", "hardenings"])
def test_a_parent_that_goes_during_the_call_gets_no_variant_and_no_more_calls(lab, during_the_call, path, change):
    [parent] = lab.parents(1)
    paid = []

    def go():
        lab.discard(parent) if change == "discarded" else lab.cast.lead.edit(parent, question="改过的题1")
        paid.append(lab.calls)

    during_the_call(go)
    assert (lab.outcomes(lab.start(path)), written()) == ({f"parent_{change}": 1}, {})
    assert paid == [lab.calls]


def test_no_mend_is_asked_for_once_the_parent_is_discarded(lab, during_the_call):
    [parent] = lab.parents(1)
    lab.writer.reply = writer.echo
    during_the_call(lambda: lab.discard(parent))
    assert (lab.outcomes(lab.start("rewrites")), lab.calls) == ({"parent_discarded": 1}, 1)


def test_a_scenario_is_rewritten_without_its_discarded_items(lab, during_the_call):
    before, kept, during = lab.parents(1, each=3)
    job = lab.start("rewrites")
    lab.discard(before)
    during_the_call(lambda: lab.discard(during))
    assert lab.outcomes(job) == {"accepted": 1}
    assert len(writer.original(lab.writer.requests[0])["items"]) == 2
    variant = Item.objects.exclude(parent=None).get()
    assert (variant.parent.item, variant.current.question) == (kept, kept.current.question)
    assert lab.cast.lead.get(f"jobs/{job.pk}/results").json()["results"][0]["left_out_ids"] == [before.pk, during.pk]
    assert "discarded in the meantime: 2" in lab.cast.lead.page(f"/jobs/{job.pk}/results")


@pytest.mark.parametrize(("panel", "outcome"), [("probe", "already_made"), ("other", "no_failure")])
def test_an_item_is_not_put_to_the_same_panel_again_by_a_resumed_job(lab, model, panel, outcome):
    model(Probe(), "other")
    lab.cast.load(rows.single(question="母题0", options=OPTIONS))
    first = lab.start("hardenings")
    lab.act(first, "cancel")
    assert lab.outcomes(lab.start("hardenings", probe=[panel])) == {"no_failure": 1}
    lab.act(first, "resume")
    assert lab.outcomes(first) == {outcome: 1}


@pytest.mark.parametrize("when", ["before", "during"])
def test_no_draft_is_kept_for_an_item_that_an_editor_has_repaired(lab, during_the_call, when):
    item = lab.to_repair()
    job = lab.start(f"items/{item.pk}/draft-repairs")
    repair = lambda: lab.cast.editor.edit(item, rationale="编辑先改了。")  # noqa: E731
    repair() if when == "before" else during_the_call(repair)
    assert (lab.outcomes(job), lab.calls) == ({"parent_changed": 1}, int(when == "during"))
    assert not Candidate.objects.exists()


def test_a_resumed_draft_repair_gives_way_to_a_later_draft_but_a_lead_may_ask_for_another(lab, model):
    model(reply, "other")
    path = f"items/{lab.to_repair().pk}/draft-repairs"
    first, by_another = lab.start(path), lab.start(path, writer="other")
    lab.act(first, "cancel")
    assert lab.outcomes(lab.start(path)) == {"drafted": 1}
    lab.act(first, "resume")
    assert (lab.outcomes(first), lab.outcomes(by_another)) == ({"already_made": 1}, {"drafted": 1})
    assert lab.outcomes(lab.start(path)) == {"drafted": 1}


@pytest.mark.slow
@pytest.mark.parametrize("path", ["rewrites", "hardenings"])
def test_a_preview_loads_only_the_items_within_its_limit(lab, monkeypatch, path):
    lab.parents(30)
    lab.outcomes(lab.start(path, limit=2))
    loaded, real = [], Item.from_db.__func__
    monkeypatch.setattr(Item, "from_db", classmethod(lambda *row, **more: loaded.append(row) or real(*row, **more)))
    preview = lab.cast.lead.post(f"projects/som/{path}", writer="writer", limit=1, dry_run=True, **ORDERS[path])
    assert preview.json()["scenarios"] == 1
    assert 1 <= len(loaded) <= 3


@pytest.mark.parametrize("path", ORDERS)
def test_asking_again_names_the_paused_job_that_holds_the_work(lab, cast, path):
    lab.parents()
    first = lab.start(path, token_budget=1)
    work_one(first)
    work_here(first)
    body = {"writer": "writer", **ORDERS[path]}
    assert f"Paused jobs of this kind: #{first.number}." in cast.lead.post(f"projects/som/{path}", **body).text
    lab.act(first, "cancel")
    preview = cast.lead.post(f"projects/som/{path}", dry_run=True, **body)
    assert (preview.json()["scenarios"] > 0, "Paused" in preview.text) == (True, False)


def test_a_new_job_names_its_handler_as_the_first_version_did(lab):
    repair = f"items/{lab.to_repair().pk}/draft-repairs"
    assert [lab.start(path).handler for path in (*ORDERS, repair)] == [
        "generation.rewrites.write_rewrite",
        "generation.hardening.harden_item",
        "generation.scenarios.write_scenario",
        "generation.repairs.write_repair",
    ]
