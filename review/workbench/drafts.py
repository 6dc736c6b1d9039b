"""What a person has typed and not yet submitted. It is saved field by field, so that two tabs don't undo each other."""

import hashlib
import json
from collections.abc import Mapping
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.models import Family
from review.activity import note_action
from review.enums import SeatState, Stage
from review.models import Assignment
from review.rounds import seats
from review.workbench.uncounted import stage_closed
from sombench_core.db import lock_rows, query
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of
from sombench_core.text import MAX_TEXT, clean_text, printable, to_json

Fields = dict[str, list[str]]

# Plain SQL, since these run under the write lock every few keystrokes.
_SEAT = "SELECT stage, state, turns_answered FROM review_assignment WHERE id = %(seat)s"
_READ = "SELECT fields FROM review_draft WHERE assignment_id = %(seat)s AND stage = %(stage)s"
_WRITE = """
    INSERT INTO review_draft (assignment_id, stage, fields, version, saved_at)
    VALUES (%(seat)s, %(stage)s, %(fields)s, 1, %(now)s)
    ON CONFLICT (assignment_id) DO UPDATE
      SET stage = excluded.stage, fields = excluded.fields, version = review_draft.version + 1, saved_at = %(now)s"""
_SCENARIO_FIELDS = {"coherent", "boundaries_clear", "note"}
_PROPOSABLE = ("story", "event", "question", "reference", "rationale", *LETTERS, *(f"reaction_{x}" for x in LETTERS))
PROPOSED_TEXTS = tuple(f"proposed_{name}" for name in _PROPOSABLE)
_ITEM_FIELDS: dict[str, tuple[str, ...]] = {
    Stage.SOLVE: ("answer", "confidence"),
    Stage.INSPECT: ("verdict", "problems", "note", "matched", "proposed_answer", *PROPOSED_TEXTS),
}


class FieldChange(NamedTuple):
    values: list[str]
    # For a text: every earlier form of it that the sender knows of, and so means to replace.
    replaces: list[str] | None


def step_of(assignment: Assignment) -> str:
    """What a draft is for: the stage, and in an episode the open turn. So a tab that is a turn behind is refused."""
    return f"{assignment.stage}-{assignment.turns_answered + 1}" if assignment.is_mid_episode else str(assignment.stage)


def draft_of(assignment: Assignment) -> Fields:
    found = query(_READ, {"seat": assignment.pk, "stage": str(assignment.stage)})
    return json.loads(found[0][0]) if found else {}


def drop_draft(assignment: Assignment) -> None:
    query("DELETE FROM review_draft WHERE assignment_id = %(seat)s", {"seat": assignment.pk})


def save_draft(*, assignment: Assignment, stage: object, changes: object) -> Fields:
    """Returns the whole draft, with what other tabs have put in it."""
    step = step_of(assignment) if stage == assignment.stage else stage
    _check_open(assignment, step)
    cleaned = _clean(changes, _field_names(assignment))
    if not cleaned:
        return draft_of(assignment)
    with transaction.atomic():
        lock_rows(Family, assignment.family_id)
        [(assignment.stage, assignment.state, assignment.turns_answered)] = query(_SEAT, {"seat": assignment.pk})
        _check_open(assignment, step)
        fields, now = draft_of(assignment), timezone.now()
        fields |= {name: _merged(fields.get(name, []), change) for name, change in cleaned.items()}
        query(_WRITE, {"seat": assignment.pk, "stage": assignment.stage, "fields": to_json(fields), "now": now})
        if assignment.state == SeatState.OPEN:
            seats.update(assignment, touched_at=now)  # someone who types isn't idle
        else:
            note_action(assignment.member_id, now)
    return fields


def digest_of(fields: Fields) -> str:
    return hashlib.sha256(to_json(fields, sort_keys=True).encode()).hexdigest()


def add_unseen_words(*, assignment: Assignment, sent: Mapping[str, str], seen: str, replaces: object) -> dict[str, str]:
    """Before a submission, merges its texts with words saved from another tab. Returns the texts that changed.

    `seen` is the digest of the draft that the sender's page showed. `replaces` is by field, as in `FieldChange`.
    """
    stored = draft_of(assignment)
    if not assignment.can_submit or seen == digest_of(stored):
        return {}
    known = replaces if isinstance(replaces, dict) else {}
    changes = {}
    for name, text in sent.items():
        earlier = known.get(name)
        change = FieldChange([text.replace("\r\n", "\n")], earlier if isinstance(earlier, list) else [])
        if _merged(stored.get(name, []), change) != change.values:
            changes[name] = change._asdict()
    saved = save_draft(assignment=assignment, stage=assignment.stage, changes=changes) if changes else {}
    return {name: saved[name][0] for name in changes}


def _check_open(assignment: Assignment, step: object) -> None:
    if step != step_of(assignment) or not assignment.can_submit:
        raise stage_closed(assignment.state, of_turn=str(step).startswith(f"{Stage.SOLVE}-"))


def _field_names(assignment: Assignment) -> set[str]:
    if assignment.stage == Stage.SCENARIO:
        return _SCENARIO_FIELDS
    item_ids = [owner_of(revision_id) for revision_id in assignment.open_ids]
    return {f"{name}-{item_id}" for name in _ITEM_FIELDS[assignment.stage] for item_id in item_ids}


def _clean(changes: object, names: set[str]) -> dict[str, FieldChange]:
    if not isinstance(changes, dict):
        raise Invalid({"changes": _("This must be an object.")})
    cleaned = {}
    for name, change in changes.items():
        if name not in names:
            raise Invalid({"changes": _("There is no field “%(name)s”.") % {"name": printable(name, 40)}})
        if not isinstance(change, dict):
            raise Invalid({name: _("This must be an object.")})
        values, replaces = change.get("values"), change.get("replaces")
        if not isinstance(values, list) or len(values) > len(LETTERS) or not isinstance(replaces, list | None):
            raise Invalid({name: _("This must be a list.")})
        if not all(isinstance(value, str) for value in values):
            raise Invalid({name: _("This must be text.")})
        # The text is checked but not trimmed, since the person may have just typed a space.
        clean_text("".join(values), name, limit=MAX_TEXT)
        cleaned[name] = FieldChange(values, replaces)
    return cleaned


def _merged(stored: list[str], change: FieldChange) -> list[str]:
    """The later choice wins. Words that the sender has never seen are kept, above the sender's own."""
    theirs, mine = "".join(stored), "".join(change.values)
    if change.replaces is None or theirs in change.replaces or theirs in mine:
        return change.values
    return stored if mine in theirs else [f"{theirs}\n{mine}"]
