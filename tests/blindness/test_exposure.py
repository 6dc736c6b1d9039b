"""Each way out for a key records who saw it."""

import io

import pytest
from django.core.management import CommandError, call_command

from annotation.models import Exposure
from tests.blindness.sweep import text_of
from tests.blindness.world import marks_in
from tests.support import rows

ROW = rows.single(rationale="zqrationale-1x")
COMMANDS = [((), None), (("--as", "lead"), "lead")]


def sights(via):
    return set(Exposure.objects.filter(via=via).values_list("user__username", "revision_id"))


def run(*arguments):
    out = io.StringIO()
    call_command(*arguments, stdout=out, stderr=io.StringIO())
    return out.getvalue()


@pytest.fixture
def released(cast):
    [item] = cast.released(ROW)
    return item


@pytest.mark.parametrize(("flags", "name"), COMMANDS)
def test_an_export_records_the_named_lead_or_else_the_operator(cast, flags, name):
    [item] = cast.load(ROW)
    assert marks_in(run("export", "som", *flags))
    assert sights("export") == {(name, item.current_id)}


@pytest.mark.parametrize("name", ["ann", "outsider", "nobody"])
def test_an_export_as_someone_who_does_not_lead_the_project_is_refused(cast, name):
    cast.load(ROW)
    assert cast.outsider
    with pytest.raises(CommandError, match=name):
        run("export", "som", "--as", name)
    assert sights("export") == set()


def test_an_export_bars_its_reader_from_the_round(cast):
    pat = cast.add("pat", "lead", "reviewer")
    cast.load(ROW)
    run("export", "som", "--as", "pat")
    assert pat.take() is None
    assert cast.ann.take()


def test_the_api_records_the_items_that_it_returns_and_no_others(cast):
    first, _second = cast.load(ROW, rows.multi())
    assert marks_in(cast.lead.get("projects/som/items", limit=1).text)
    assert sights("api") == {("lead", first.current_id)}


def test_stage_3_is_recorded_when_the_answers_arrive(cast):
    [item] = cast.load(ROW)
    seat = cast.ann.check(cast.ann.take())
    assert sights("inspect") == set()
    cast.ann.solve(seat)
    assert sights("inspect") == {("ann", item.current_id)}


@pytest.mark.parametrize("by", ["page", "api"])
def test_downloading_a_release_is_recorded(cast, released, by):
    assert sights("release") == set()
    if by == "page":
        reply = cast.lead.browser.post("/p/som/releases/1.0/download")
    else:
        reply = cast.lead.get("projects/som/releases/1.0/download")
    assert marks_in(text_of(reply))
    assert sights("release") == {("lead", released.current_id)}


def test_a_lead_who_reviews_is_warned_before_a_download(cast, released):
    pat = cast.add("pat", "lead", "reviewer")
    assert "The download holds keys" in pat.page("/p/som/releases/1.0")
    refused = pat.get("projects/som/releases/1.0/download")
    assert (refused.status_code, set(refused.json()), sights("release")) == (400, {"keys"}, set())


@pytest.mark.parametrize(("flags", "name"), COMMANDS)
def test_exporting_a_release_records_the_named_lead_or_else_the_operator(released, tmp_path, flags, name):
    run("release", "export", "som", "1.0", str(tmp_path / "out"), *flags)
    assert marks_in((tmp_path / "out" / "items.jsonl").read_text(encoding="utf-8"))
    assert sights("release") == {(name, released.current_id)}
