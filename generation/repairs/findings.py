"""A screened draft has no revision to flag yet. It keeps what the screeners said until a lead accepts it."""

from typing import Any

from annotation.content import clean_item
from annotation.enums import FlagKind, FlagSource
from annotation.flags.raising import new_flag, raise_flags
from annotation.flags.wording import detail
from annotation.models import Flag, Item, ItemRevision, Screening
from annotation.turns import TURN_FIELDS
from generation.models import Candidate
from generation.writing.parsing import ParsedScenario
from sombench_core.db import Insert
from sombench_core.ids import new_id, owner_of

_SCREENED = ("type", "question", "options", "answer", "reference", "points", "rationale", *TURN_FIELDS)


def screening_notes(draft: ParsedScenario[Any], revision_ids: list[str]) -> dict[str, Any]:
    """For the draft's candidate: by item id, each screener's reading and each flag."""
    if not draft.screened:
        return {}
    screenings, flags = draft.screened.rows(dict(enumerate(revision_ids[: len(draft.items)])))
    notes: dict[str, Any] = {owner_of(each.revision_id): {"readings": [], "flags": []} for each in screenings}
    for each in screenings:
        reading = {"screener": each.screener, "model": each.model, "answers": each.answers}
        notes[owner_of(each.revision_id)]["readings"].append(reading)
    for flag in flags:
        found = {"kind": str(flag.kind), "quote": flag.quote, "reason": flag.reason}
        notes[flag.item_id]["flags"].append(found | {"screener": flag.screening and flag.screening.screener})
    return {"screened": notes}


def _flag(revision_id: str, found: dict[str, Any], screening: Screening | None = None) -> Flag:
    words = {"quote": found["quote"], "reason": found["reason"]}
    return new_flag(revision_id, FlagKind(found["kind"]), FlagSource.MODEL, screening=screening, **words)


def findings_of(draft: Candidate) -> dict[str, list[dict[str, str]]]:
    return {
        item_id: [{"kind": found["kind"], "detail": detail(_flag("", found))} for found in notes["flags"]]
        for item_id, notes in draft.notes.get("screened", {}).items()
    }


def _is_as_drafted(revision: ItemRevision, draft: Candidate, place: int) -> bool:
    drafted = clean_item(draft.content["items"][place], language=draft.content["language"])
    same_story = revision.scenario_revision.story == draft.content["story"]
    return same_story and all(getattr(revision, name) == getattr(drafted, name) for name in _SCREENED)


def flag_accepted(draft: Candidate) -> None:
    """Call it in the transaction that saved the draft. What the lead changed is not what the screeners read."""
    screened = draft.notes.get("screened", {})
    if not screened:
        return
    places = [owner_of(each) for each in draft.unit.payload["revisions"]]
    screenings, flags = list[Screening](), []
    items = Item.objects.filter(pk__in=places[: len(draft.content["items"])]).select_related(
        "current__scenario_revision"
    )
    for item in items.order_by("current__turn", "position"):
        is_as_drafted = _is_as_drafted(item.current, draft, places.index(item.pk))
        if item.current.turn and not is_as_drafted:
            break  # the screeners read the later turns after another path
        if not is_as_drafted or item.pk not in screened:
            continue
        readings = {
            each["screener"]: Screening(id=new_id("sg"), revision=item.current, job_id=draft.unit.job_id, **each)
            for each in screened[item.pk]["readings"]
        }
        screenings += readings.values()
        flags += [_flag(item.current_id, each, readings.get(each["screener"])) for each in screened[item.pk]["flags"]]
    Insert(screenings).run()
    raise_flags(flags)
