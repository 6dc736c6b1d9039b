"""What a participant may see of an episode: the turns that they have answered, and the one that they are on."""

from annotation.content import LETTERS
from annotation.item_types import JUDGED_TYPES
from annotation.models import ItemRevision
from annotation.records import Record
from annotation.turns import reaction_to
from evaluation.models import Sheet, Study
from evaluation.runs.item_sets import revision_id


def turn_places(study: Study, sheet: Sheet) -> list[int]:
    """The places in the study of the sheet's turns, in order. Empty if it isn't an episode."""
    return [place for place, item in enumerate(study.items) if item.get("turn") and item["scenario"] == sheet.scenario]


def turn_in_hand(study: Study, sheet: Sheet) -> int | None:
    """Of a sheet that isn't submitted. None if it isn't an episode."""
    return len(sheet.turns) + 1 if turn_places(study, sheet) else None


def answered_turns(study: Study, sheet: Sheet) -> list[Record]:
    """Each with only the options that were chosen, and the reaction that followed."""
    wanted = [revision_id(study.items[place]) for place, _letters, _confidence in sheet.turns]
    revisions, answered = ItemRevision.objects.in_bulk(wanted), []
    for pk, (_place, letters, _confidence) in zip(wanted, sheet.turns, strict=True):
        revision = revisions[pk]
        answered.append(
            {name: getattr(revision, name) for name in ("turn", "event", "question")}
            | {
                "chosen": [revision.options[LETTERS.index(letter)] for letter in letters],
                "reaction": reaction_to(vars(revision), list(letters)),
            }
        )
    return answered


def conversation(study: Study, sheet: Sheet) -> Record:
    """The episode up to the event in hand. An open turn is only thought about, since a study keeps no text."""
    place = turn_places(study, sheet)[len(sheet.turns)]
    revision = ItemRevision.objects.get(pk=revision_id(study.items[place]))
    return {
        "earlier": answered_turns(study, sheet),
        "turn": revision.turn,
        "event": revision.event,
        "to_think_about": revision.question if revision.type in JUDGED_TYPES else None,
    }
