"""Naming turns to a lead before a freeze. A later turn, and how many there are, is part of an episode's key."""

from collections.abc import Iterable, Sequence
from typing import Any

from accounts.models import Member, Project
from annotation.enums import Status, Via
from annotation.keys import reveal, reveal_matches
from annotation.models import Exposure, ItemRevision
from releases.freezing.episodes import HeldBack, Obstacle
from sombench_core.db import chunks


class TurnNames:
    """Makes a list of items fit for a lead to see."""

    def __init__(self, lead: Member) -> None:
        self.lead = lead
        turns = lead.project.items.filter(scenario__is_episode=True)
        rows = list(turns.values_list("pk", "scenario_id", "current__turn", "status"))
        # A live first turn comes last, and so takes the place of a discarded one.
        rows.sort(key=lambda row: row[3] != Status.DISCARDED)
        firsts = {scenario_id: pk for pk, scenario_id, turn, _status in rows if turn == 1}
        self.first_of = {pk: firsts[scenario_id] for pk, scenario_id, turn, _status in rows if turn != 1}
        self._places = {pk: (scenario_id, turn or 0) for pk, scenario_id, turn, _status in rows}

    def in_order(self, item_ids: Iterable[str]) -> list[str]:
        """By id, but with an episode's turns together and in their order."""
        return sorted(item_ids, key=lambda pk: (self._places.get(pk, ("", 0)), pk))

    def listed(self, item_ids: Iterable[str]) -> list[str]:
        """Someone who takes seats gets an episode's first turn for any of its turns. Others' sight is recorded."""
        if self.lead.takes_seats:
            return list(dict.fromkeys(self.first_of.get(pk, pk) for pk in item_ids))
        item_ids = list(item_ids)
        for chunk in chunks([pk for pk in item_ids if pk in self.first_of]):
            reveal_matches(viewer=self.lead.user, items=self.lead.project.items.filter(pk__in=chunk), via=Via.RELEASE)
        return item_ids


def item_labels(lead: Member, item_ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    """For the items in a preview's lists. Someone who takes seats gets no `turn`, as a first one stands for any."""
    columns = ("pk", "current__question", "current__turn", "scenario__current__story")
    return {
        pk: {"question": question} | ({"story": story, "turn": None if lead.takes_seats else turn} if turn else {})
        for pk, question, turn, story in lead.project.items.filter(pk__in=item_ids).values_list(*columns)
    }


def _told(lead: Member | None, held_back: Sequence[HeldBack]) -> set[str]:
    """The turns that may be named: all, which is a sight; or for someone who takes seats, those that they have seen."""
    if not (lead and lead.takes_seats):
        revision_ids = [each.by.revision_id for each in held_back]
        reveal(viewer=lead.user if lead else None, revision_ids=revision_ids, via=Via.RELEASE)
        return set(revision_ids)
    # To call a turn the only one tells how many there are.
    asked = [each.by.revision_id for each in held_back if each.obstacle != Obstacle.ALONE]
    seen = Exposure.objects.filter(user=lead.user).values_list("revision_id", flat=True)
    return {pk for chunk in chunks(asked) for pk in seen.filter(revision__in=chunk)}


def held_back_records(project: Project, lead: Member | None, held_back: Sequence[HeldBack]) -> list[dict[str, Any]]:
    """Each episode, and the turn that holds it back, which is null where it is withheld. No `lead` is the operator."""
    if lead and lead.takes_seats:
        held_back = [each for each in held_back if each.obstacle != Obstacle.FLAGGED]
    told = _told(lead, held_back)
    revisions = ItemRevision.objects.filter(item__project=project)
    texts = {
        pk: (story, question)
        for chunk in chunks([each.by.revision_id for each in held_back])
        for pk, story, question in revisions.filter(pk__in=chunk).values_list(
            "pk", "scenario_revision__story", "question"
        )
    }
    records = []
    for turns, by, obstacle in held_back:
        story, question = texts[by.revision_id]
        turn = {
            "id": by.item_id,
            "turn": by.number,
            "question": question,
            "status": by.status,
            "reason": obstacle.value,
        }
        records.append(
            {"scenario_id": turns[0].scenario_id, "story": story, "by": turn if by.revision_id in told else None}
        )
    return records
