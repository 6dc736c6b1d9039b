"""Letters, paradigms and variant kinds can't carry a mark. So two projects that differ only in those are compared."""

import re

import pytest
from django.db import transaction

from tests.blindness.sweep import sweep
from tests.blindness.world import KEYS, OTHER_KEYS, World
from tests.support.cast import Cast

_BY_CHANCE = re.compile(
    r"""\b[a-z]{2,4}_[a-z0-9]{14}\b         # ids
    | \bP-[a-z0-9]{6}\b                     # pseudonyms
    | \b(?:somb_)?[A-Za-z0-9]{32,}\b        # CSRF tokens, secrets and digests
    | (?<=…)\w{4}(?=<)                      # the end of an API token
    | (?:(?<="code":")|(?<=completion-code">))[A-Z0-9]{10}\b  # a participant's completion code
    | (?<="bytes":)\d+                      # random ids compress differently in Parquet
    | (?<=Expires:\ ).*
    | (?<=_seconds":)[\d.]+ | (?<=>)\d+(?=\ s<)  # how long a stage took
    | (?<="seconds":)\d+ | (?<="hours":)[\d.]+  # a timesheet's
    | (?<=name="seed"\ value=")\d+ | (?<=127\.0\.0\.1:)\d+
    | (?<=data-draft=")[^"]*                # holds a member's row number
    | GUID\ [0-9a-f-]{36}
    | (?:\d{4}-)?\d\d-\d\d[ T]\d\d:\d\d(?::[\d.]+)?
    | (?:(?<=/team/)|(?<=/tokens/)|(?<=/invitations/)|(?<=/members/)|(?<=/users/)
       |(?<="id":))\d+
    | (?<=Content-Length:\ )\d+             # a longer row number makes it grow
    """,
    re.VERBOSE,
)


def unasked(path, probe):
    return not probe.opens


def of_seats(path, probe):
    return not probe.opens and "/assignments/" in path


def replies_with(keys):
    """By stage: what someone with every role, and a seat of each kind, can get without asking for a key."""
    with transaction.atomic():
        world = World(Cast(), keys)
        person = world.cast.add("pat", "lead", "editor", "reviewer", "adjudicator")
        seats = [person.take("reviews"), person.take("adjudications")]
        items = [world.fresh["multi"].pk, world.disputed["single"].pk]
        by_stage = {1: sweep(world, person, keep=of_seats)}
        seats = [person.check(seat) for seat in seats]
        by_stage[2] = sweep(world, person, keep=unasked, item_id=items)
        for seat in seats:
            person.solve(seat)
        by_stage[3] = sweep(world, person, keep=lambda path, probe: of_seats(path, probe) and probe.method == "get")
        transaction.set_rollback(True)
    return by_stage


def lines_of(reply):
    return [reply.status, *_BY_CHANCE.sub("*", reply.text).splitlines()]


def differences(one, other):
    pairs = [(first.route, lines_of(first), lines_of(second)) for first, second in zip(one, other, strict=True)]
    return {route: set(first) ^ set(second) for route, first, second in pairs if first != second}


@pytest.mark.slow
@pytest.mark.sweep
def test_replies_and_errors_depend_on_the_key_at_stage_3_and_not_before(db):
    one, other = replies_with(KEYS), replies_with(OTHER_KEYS)
    assert {reply.status for reply in one[2] if reply.route in ("answers", "api-answers")} >= {400}
    assert differences(one[1], other[1]) == {}
    assert differences(one[2], other[2]) == {}
    assert set(differences(one[3], other[3])) == {"assignment", "api-assignment"}
