import json
import re

import pytest

from review.models import Draft
from tests.review.helpers import stored
from tests.support import rows


@pytest.fixture
def seat(cast):
    cast.load(rows.single())
    return cast.ann.take()


def save(person, seat, changes, stage="scenario"):
    return person.browser.post(f"/assignments/{seat['id']}/draft", {"stage": stage, "changes": json.dumps(changes)})


def note(text, *replaces):
    return {"note": {"values": [text], "replaces": replaces}}


def test_a_draft_fills_its_own_stage_and_goes_when_that_is_submitted(cast, seat):
    save(cast.ann, seat, note("<b>写到一半 "))
    assert "&lt;b&gt;写到一半 </textarea>" in cast.ann.page(f"/assignments/{seat['id']}")
    cast.ann.check(seat)
    assert save(cast.ann, seat, note("太晚")).status_code == 409
    assert not Draft.objects.exists()


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (note("乙", "甲"), "乙"),
        (note("", "甲"), ""),
        (note("乙", ""), "甲\n乙"),
        (note("甲", ""), "甲"),
        (note("", "丙"), "甲"),
    ],
)
def test_a_tab_replaces_only_words_that_it_has_seen(cast, seat, change, kept):
    save(cast.ann, seat, note("甲", "") | {"coherent": {"values": ["no"]}})
    assert save(cast.ann, seat, change).json() == {"fields": {"note": [kept], "coherent": ["no"]}}


@pytest.mark.parametrize(
    "changes",
    [[], {"other": {"values": []}}, {"note": "甲"}, {"note": {"values": [1]}}, note("\x00"), note("长" * 20_001)],
)
def test_a_bad_draft_is_refused_and_the_last_good_one_stays(cast, seat, changes):
    save(cast.ann, seat, note("甲"))
    assert save(cast.ann, seat, changes).status_code == 400
    assert save(cast.ann, seat, {}).json() == {"fields": {"note": ["甲"]}}


def test_nobody_reads_anothers_draft(cast, seat):
    assert [save(person, seat, {}).status_code for person in (cast.ben, cast.lead)] == [404, 404]


def test_typing_keeps_the_seat_and_an_open_tab_alone_does_not(cast, seat):
    cast.ben.take()
    cai = cast.add("cai", "reviewer")
    cast.expire(seat)
    save(cast.ann, seat, note("还在写"))
    assert cai.take() is None
    cast.expire(seat)
    save(cast.ann, seat, {})
    assert cai.take()


def digest_in(page):
    return re.search(r'name="draft_seen" value="(\w+)"', page)[1]


def submit_check(person, seat, text, **more):
    form = {"coherent": "yes", "boundaries_clear": "yes", "note": text, **more}
    return person.browser.post(f"/assignments/{seat['id']}/scenario-check", form)


def test_a_submit_from_a_second_device_first_shows_the_words_that_it_would_drop(cast, seat):
    save(cast.ann, seat, note("甲"))
    seen = digest_in(cast.ann.page(f"/assignments/{seat['id']}"))
    save(cast.ann, seat, note("甲\n乙", "甲"))
    held = submit_check(cast.ann, seat, "甲", draft_seen=seen)
    assert (held.status_code, stored(seat).stage) == (409, "scenario")
    assert "甲\n乙</textarea>" in held.text and held.text.count(" checked") == 2
    # Once she has seen them, she may take them out.
    assert submit_check(cast.ann, seat, "丙", draft_seen=digest_in(held.text)).status_code == 302
    assert stored(seat).scenario_note == "丙"


@pytest.mark.parametrize(("text", "replaces"), [("甲\r\n乙丙", {}), ("丁", {"note": ["甲\n乙"]})])
def test_a_submit_that_is_ahead_of_its_own_draft_goes_through(cast, seat, text, replaces):
    save(cast.ann, seat, note("甲\n乙"))
    assert submit_check(cast.ann, seat, text, replaces=json.dumps(replaces)).status_code == 302
