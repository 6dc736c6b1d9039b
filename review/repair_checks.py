"""The flags that an edit would earn, before it is saved. They are part of the key: the caller records the sight."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

from annotation.flags.checks import Doubt
from annotation.flags.raising import OVERRULED
from annotation.flags.revisions import KINDS, doubts_of
from annotation.flags.wording import describe
from annotation.models import Flag, Item, ScenarioRevision
from sombench_core.db import chunks

Warnings = dict[str, list[dict[str, str]]]


def _worded(found: Mapping[str, Sequence[Doubt]]) -> Warnings:
    """Without those that someone has dismissed, which are not raised again."""
    overruled = Flag.objects.filter(kind__in=KINDS, closure__in=OVERRULED).values_list("item", "kind", "quote")
    settled = {row for chunk in chunks(list(found)) for row in overruled.filter(item__in=chunk)}
    worded = {
        pk: [{"kind": str(each.kind), "detail": describe(each)} for each in doubts if (pk, *each) not in settled]
        for pk, doubts in found.items()
    }
    return {pk: each for pk, each in worded.items() if each}


def warnings_on(items: Sequence[Item], *, except_for: Mapping[str, Sequence[Doubt]]) -> Warnings:
    """For items that have been moved on to their new revisions."""
    found = doubts_of(items)
    return _worded({pk: [each for each in found[pk] if each not in except_for.get(pk, ())] for pk in found})


def broken_by(scenario: Mapping[str, Any], siblings: Sequence[Item]) -> Warnings:
    """What this new story and table would break in these items, that isn't broken already."""
    if not siblings:
        return {}
    number = siblings[0].current.scenario_revision.number + 1
    story = ScenarioRevision(number=number, story=scenario["story"], knowledge=scenario["knowledge"])
    moved = [copy(each) for each in siblings]
    for each in moved:
        each.current = copy(each.current)
        each.current.scenario_revision = story
    return warnings_on(moved, except_for=doubts_of(siblings))
