"""A model's draft of a whole scenario, from flags or for a variant; and what a draft of one item breaks."""

import json
from pathlib import Path

import pytest

from annotation.models import Screening
from generation.writing.parsing import item_values
from generation.writing.reply_schemas import WrittenItem
from jobs.models import Job
from jobs.runner import work_here
from tests.support import rows, writer
from tests.support.cast import PASS, REVISE
from tests.support.families import PUT, Editor, flags_of, quoting, revisions_of, variant_of
from tests.support.screener import Screener, finding


def case(name):
    return json.loads((Path(__file__).parents[1] / "cases" / "writer" / f"{name}.json").read_bytes())


def prompt_of(request):
    return request["messages"][0]["content"]


def mending(change):
    """A writer that sends back the first item, changed."""

    def reply(body):
        original = writer.original(body)
        return original | {"items": [original["items"][0] | change] if change else [], "note": "改好了。"}

    return reply


@pytest.fixture
def retold(cast):
    """The scenario of reply 06, whose single-choice item needs revision."""
    told = case("06-rewrite-perspective")
    written = [WrittenItem(**{n: v for n, v in each.items() if n not in ("source", "key")}) for each in told["items"]]
    story = {"story": told["story"], "knowledge": told["knowledge"]}
    items = cast.load(*(item_values(each, "zh") | story for each in written))
    for person in (cast.ann, cast.ben):
        person.review(lambda item: REVISE if item["type"] == "single" else PASS)
    return items


@pytest.mark.slow
def test_a_draft_of_one_item_names_the_siblings_that_it_breaks_and_opens_with_them(cast, model, run, retold):
    model(lambda body: case("23-repair"))
    [unit] = run(f"items/{retold[0].pk}/draft-repairs")
    [draft] = unit["candidates"]
    assert len(draft["notes"]["breaks"]) == 4
    tab = Editor(cast.lead, f"/draft-repairs/{draft['id']}")
    quotes = {name: "起身去找她" for name in tab.form.fields if name.endswith("-evidence")}
    assert len(quotes) == 4
    assert tab.send(quotes) == 200 and tab.send(press="confirmed") == 302
    assert flags_of(cast, *retold) == [[]] * 6


def test_a_whole_draft_that_breaks_siblings_is_sent_back_until_it_mends_them(cast, model, run, retold):
    def reply(body):
        draft, old = case("23-repair"), writer.original(body)["items"]
        items = [draft.pop("item") | {"source": 1}]
        if len(body["messages"]) > 1:
            broken = [each for each in old[1:] if any(quote not in draft["story"] for quote in each["evidence"])]
            items += [each | {"evidence": ["起身去找她"]} for each in broken]
        return draft | {"items": items}

    server = model(reply)
    [unit] = run("draft-repairs")
    assert len(server.requests) == 2 and REVISE["note"] in prompt_of(server.requests[0])
    assert revisions_of(*retold) == [1] * 6
    path = f"draft-repairs/{unit['candidates'][0]['id']}/accept"
    assert cast.lead.post(path).json()["reopened"]["items"] == 6
    assert flags_of(cast, *retold) == [[]] * 6 and cast.lead.post(path).status_code == 409


def test_an_item_that_a_draft_gives_back_as_it_was_is_not_changed(cast, model, run):
    _sound, faulty = cast.load(rows.single(option_reasons=[]), rows.multi(evidence=["没有这句"]))

    def reply(body):
        original = writer.original(body)
        next(each for each in original["items"] if each["type"] == "multi")["evidence"] = [PUT]
        return original | {"note": "改好了。"}

    model(reply)
    [draft] = run("draft-repairs", filter={"flag": "any"})[0]["candidates"]
    assert draft["notes"]["changed"] == [faulty.pk]
    assert Editor(cast.lead, address := f"/draft-repairs/{draft['id']}").send() == 302
    assert "accepted already" in cast.lead.browser.get(address).text


@pytest.mark.slow
def test_flagged_scenarios_get_a_draft_each_and_only_what_changed_is_revised(cast, model, run):
    server = model(mending({"evidence": [PUT]}))
    cast.load(rows.single(story="没问题。" + rows.STORY))
    flagged = [
        cast.load(rows.single(story=story), rows.multi(story=story, evidence=["没有这句"]))
        for story in (rows.STORY, "另一天。" + rows.STORY)
    ]
    assert cast.lead.post(f"items/{flagged[0][1].pk}/draft-repairs", writer="writer", dry_run=True).status_code == 200
    units = run("draft-repairs", filter={"flag": "evidence"})
    assert [unit["outcome"] for unit in units] == ["drafted", "drafted"]
    assert '"flag": "evidence"' in prompt_of(server.requests[0])
    again = cast.lead.post("projects/som/draft-repairs", writer="writer", items=[flagged[0][1].pk], dry_run=True).json()
    assert (again["scenarios"], len(again["warnings"])) == (1, 1)
    assert Editor(cast.lead, f"/draft-repairs/{units[0]['candidates'][0]['id']}").send() == 302
    assert revisions_of(*flagged[0]) == [1, 2] and flags_of(cast, *flagged[0]) == [[], []]


def test_the_page_plans_the_items_that_a_link_names(cast, model):
    model(mending({}))
    first, _second = (cast.load(rows.single(story=f"{n}{rows.STORY}", evidence=["没有这句"]))[0] for n in "甲乙")
    tab = Editor(cast.lead, "/p/som/draft-repairs")
    tab.response = tab.client.get(f"{tab.address}?item={first.pk}")
    tab.address += "#preview"
    assert tab.send({"writer": "writer"}) == 200 and tab.send({"writer": "writer"}, "start") == 302
    assert list(Job.objects.get().units.values_list("label", flat=True)) == [first.scenario_id]


def test_a_lead_who_takes_seats_learns_of_no_flag_from_a_plan(cast, model):
    model(mending({}))
    [item] = cast.load(rows.single(evidence=["没有这句"]))
    both = cast.add("both", "lead", "reviewer")
    assert both.post("projects/som/draft-repairs", writer="writer", dry_run=True).json()["scenarios"] == 0
    assert both.post(f"items/{item.pk}/draft-repairs", writer="writer").status_code == 409


@pytest.mark.slow
@pytest.mark.parametrize(("changed_again", "left"), [(False, []), (True, ["stale"])])
def test_a_variants_draft_carries_its_parents_fix(cast, model, run, changed_again, left):
    server = model(mending({"question": "她先找哪里？"}))
    parents = cast.load(*quoting())
    variants = variant_of(cast, parents, [each | {"story": "下着雨。" + rows.STORY} for each in quoting()])
    cast.lead.edit(parents[0], question="林晓先找哪里？")
    [unit] = run("draft-repairs", filter={"flag": "stale"})
    told = json.loads(next(line for line in prompt_of(server.requests[0]).splitlines() if '"variant_kind"' in line))
    questions = [told[side]["items"][0]["question"] for side in ("parent_before", "parent_after")]
    assert (told["variant_kind"], questions) == ("length", [rows.single()["question"], "林晓先找哪里？"])
    own = json.loads(next(line for line in prompt_of(server.requests[0]).splitlines() if line.startswith('{"length"')))
    assert "加长或缩短" in own["meaning"] and "字" in own["length"]
    if changed_again:
        cast.lead.edit(parents[0], answer=["B"])
    assert Editor(cast.lead, f"/draft-repairs/{unit['candidates'][0]['id']}").send() == 302
    assert flags_of(cast, variants[0]) == [left] and revisions_of(*variants) == [2, 1, 1, 1]


def test_a_scenario_that_was_mended_meanwhile_costs_no_call(cast, model):
    server = model(mending({}))
    [item] = cast.load(rows.single(evidence=["没有这句"]))
    job = Job.objects.get(pk=cast.lead.post("projects/som/draft-repairs", writer="writer").json()["id"])
    cast.lead.edit(item, evidence=[PUT])
    work_here(job)
    assert (job.units.get().result["outcome"], server.requests) == ("parent_changed", [])


@pytest.mark.parametrize(("edits", "left"), [({}, ["other_answer"]), ({"question": "负责人的问法？"}, [])])
def test_what_screeners_still_doubt_is_flagged_if_the_draft_is_saved_as_it_is(cast, model, run, edits, left):
    model(mending({"evidence": [PUT]}))
    model(Screener(lambda item, turn: [finding(PUT, "other_answer")]), "critic")
    [item] = cast.load(rows.single(evidence=["没有这句"]))
    [unit] = run("draft-repairs", screener=["critic"])
    tab = Editor(cast.lead, f"/draft-repairs/{unit['candidates'][0]['id']}")
    assert 'data-flag="other_answer"' in tab.text and tab.send(edits) == 302
    assert flags_of(cast, item) == [left] and Screening.objects.count() == len(left)
