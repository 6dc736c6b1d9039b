"""Verified items that are on hold go into a release, and the lead is told."""

import json
import re

import pytest
from django.core.management import call_command

from tests.review.helpers import bulk
from tests.support import rows
from tests.support.flagging import flag


def held(person, **query):
    figures = person.get("projects/som/release-preview", **query).json()
    return figures["held"], figures["held_items"]


@pytest.fixture
def item(cast):
    single, _multi = cast.verified(rows.single(), rows.multi())
    assert 'id="held"' not in cast.lead.page("/p/som/freeze")
    bulk(cast, single, "hold")
    return single


@pytest.mark.slow
def test_the_preview_names_those_that_go_in(cast, item):
    notice = re.search(r'id="held">(.*?)</div>', cast.lead.page("/p/som/freeze"), re.S)[1]
    assert "Items on hold that go in: 1." in notice and item.current.question in notice
    assert (held(cast.lead), held(cast.lead, type=rows.multi()["type"])) == ((1, [item.pk]), (0, []))


@pytest.mark.slow
def test_a_gap_in_the_list_tells_a_lead_who_reviews_nothing_of_a_flag(cast, item):
    flag(item)
    assert held(cast.lead, without_flagged=True) == (0, [])
    assert held(cast.add("lin", "lead", "reviewer"), without_flagged=True) == (1, [item.pk])


@pytest.mark.slow
def test_the_command_names_them_and_freezes_them(cast, item, capsys):
    call_command("release", "freeze", "som", "1", "--dry-run", "--json")
    out, err = capsys.readouterr()
    assert json.loads(out)["held_items"] == [item.pk] and item.current.question in err
    call_command("release", "freeze", "som", "1", "--json")
    out, err = capsys.readouterr()
    assert json.loads(out)["items"] == 2 and "Items on hold" in err
