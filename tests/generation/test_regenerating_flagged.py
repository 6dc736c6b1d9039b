"""A lead has flagged items written anew, from the list of flags."""

import re

import pytest

from annotation.models import Item
from jobs.models import Job
from jobs.runner import work_here
from tests.annotation.test_flag_list import LIST, boxes
from tests.generation.test_passing_over import Lab
from tests.generation.test_rewrites import in_first_person, rewrite  # noqa: F401
from tests.support import rows, writer
from tests.support.cast import status_of
from tests.support.flagging import CELL, as_shown, flag


@pytest.fixture
def originals(cast):
    items = cast.verified(*rows.scenario(**CELL))
    flag(items[0]), flag(items[1])
    return items


def preview(cast, **body):
    body = {"writer": "writer", "items": as_shown(cast.lead), "dry_run": True, **body}
    return cast.lead.post("projects/som/regenerations", **body)


def test_from_the_page_an_original_gets_a_new_scenario_for_its_cell_and_its_siblings_stay(cast, model, originals):
    model(writer.scenario)
    address, sent = f"{LIST}/regenerate", {"shown": boxes(cast.lead.page(LIST))}
    assert cast.lead.browser.post(address, sent).status_code == 200
    sent |= {"writer": "writer", "seed": 1, "group": "originals"}
    page = cast.lead.browser.post(address, sent).text
    signature = re.search(r'name="start" value="(\w+)"', page)[1]
    assert cast.lead.browser.post(address, sent | {"start": signature}).status_code == 302
    assert {status_of(item) for item in originals} == {"verified"}
    assert preview(cast).json()["scenarios"] == 0
    work_here(Job.objects.get())
    assert [status_of(item) for item in originals] == ["discarded", "discarded", "verified", "verified"]
    new = Item.objects.filter(status="in_review")
    assert list(new.values_list("current__paradigm__code", flat=True)) == ["1.1.1"] * 6
    assert cast.lead.browser.post(address, sent).url == LIST


def test_an_original_whose_flag_is_dismissed_after_the_start_stays(cast, model, originals):
    model(writer.scenario)
    assert preview(cast, dry_run=False).status_code == 201
    cast.lead.post(f"items/{originals[0].pk}/flags/dismiss", kind="any", note="没问题。")
    work_here(Job.objects.get())
    assert [status_of(item) for item in originals[:2]] == ["verified", "discarded"]


def test_nothing_is_lost_if_the_writer_fails(cast, model, run, originals):
    model(lambda body: writer.scenario(body) | {"story": "太短。"})
    run("regenerations", items=as_shown(cast.lead))
    assert {status_of(item) for item in originals} == {"verified"}
    assert preview(cast).json()["scenarios"] == 1


def test_the_preview_says_what_is_discarded_and_what_is_passed_over(cast, model, originals):
    model(writer.scenario)
    flag(*cast.load(rows.single(story="无格。" + rows.STORY)))
    shown = as_shown(cast.lead)
    cast.lead.post(f"items/{originals[1].pk}/reopen", note="再看。")
    planned = preview(cast, items=shown).json()
    assert planned["passed_over"] == {originals[1].pk: "changed"}
    assert "stored: 1, of which 1 are verified and 0 only" in planned["warnings"][0]
    assert any("lack a paradigm" in warning for warning in planned["warnings"])


def test_a_stale_rewrite_is_written_again_from_its_parent_as_it_is_now(cast, run, rewrite):  # noqa: F811
    rewrite("perspective", in_first_person)
    old = list(Item.objects.exclude(parent=None))
    parent = old[0].parent.item
    assert cast.lead.edit(parent, question="她最先会去哪里找？").status_code == 201
    stale = as_shown(cast.lead, kind="stale")
    flag(parent)
    assert preview(cast).status_code == 400
    assert "stored: 6, of which 0 are verified and 5 only" in preview(cast, group="rewrites").json()["warnings"][0]
    run("regenerations", items=stale)
    assert {status_of(item) for item in old} == {"discarded"}
    assert Item.objects.get(parent=f"{parent.pk}.2").current.question == "她最先会去哪里找？"


def test_a_hardened_item_needs_a_panel(cast, model):
    lab = Lab(cast, model)
    lab.parents(1)
    lab.outcomes(lab.start("hardenings"))
    flag(Item.objects.get(parent__isnull=False))
    sent = {"shown": boxes(cast.lead.page(LIST)), "writer": "writer", "seed": 1, "group": "hardened"}
    assert cast.lead.browser.post(f"{LIST}/regenerate", sent).status_code == 400
    assert 'name="start"' in cast.lead.browser.post(f"{LIST}/regenerate", sent | {"probe": "probe"}).text


def test_asking_for_drafts_leads_to_their_plan_with_the_ticked_items(cast, originals):
    sent = {"shown": boxes(cast.lead.page(LIST))[:1], "action": "draft"}
    assert cast.lead.browser.post(f"{LIST}/bulk", sent).url == f"/p/som/draft-repairs?item={originals[0].pk}"
