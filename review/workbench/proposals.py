"""The corrected text that someone proposes with `revise`. Pure."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import clean_item
from annotation.diff import Piece, diff_fields
from annotation.following_options import key_following, turn_following, with_key_following
from annotation.item_types import type_rules
from annotation.models import ItemRevision
from annotation.records import Record
from annotation.turns import TURN_FIELDS
from sombench_core.errors import Invalid
from sombench_core.text import clean_text, printable


def _proposable(revision: ItemRevision, key: list[str]) -> dict[str, Any]:
    rules = type_rules(revision.type)
    return {
        "question": revision.question,
        **({"options": revision.options} if rules.has_own_options else {}),
        **({"answer": key} if rules.has_options else {"reference": revision.reference}),
        "rationale": revision.rationale,
        **({"event": revision.event, "reactions": revision.reactions} if revision.turn else {}),
    }


def _if_unsent(values: Mapping[str, Any], shown: Mapping[str, Any], revision: ItemRevision) -> dict[str, Any]:
    """The key and each reaction stay with their options."""
    if "options" not in values:
        return {}
    plain = {name: value for name, value in values.items() if name not in TURN_FIELDS}
    options = clean_item(plain, language=revision.scenario_revision.language).options
    found = {"answer": key_following(shown["answer"], revision.options, options)}
    if revision.turn:
        found["reactions"] = turn_following(vars(revision), options).get("reactions", revision.reactions)
    return found


def clean_proposal(sent: object, revision: ItemRevision, field: str, key: list[str]) -> dict[str, Any] | None:
    """Only the fields that differ. `key` is the one that the person was shown, which in a catch isn't the item's."""
    if not isinstance(sent, Mapping):
        raise Invalid({field: _("This must be an object.")})
    scenario = revision.scenario_revision
    shown = _proposable(revision, key) | ({"story": scenario.story} if scenario.story else {})
    if unknown := sent.keys() - shown.keys():
        raise Invalid({field: _("There is no field “%(name)s”.") % {"name": printable(min(unknown), 40)}})
    values = {"type": revision.type, "turn": revision.turn, **shown, **sent}
    try:
        if_unsent = shown | _if_unsent(values, shown, revision)
        values |= if_unsent | dict(sent)
        cleaned = vars(clean_item(values, language=scenario.language))
        story = clean_text(values.get("story"), "story", required="story" in shown)
    except Invalid as invalid:
        raise Invalid({f"{field}.{name}": message for name, message in invalid.fields.items()}) from None
    proposed = cleaned | {"story": story}
    # A key or reactions sent as they were, under options that moved, are a change: left out, they would move too.
    differing = [name for name in shown if not proposed[name] == shown[name] == if_unsent[name]]
    return {name: proposed[name] for name in differing if name in sent} or None


def proposal_diff(proposal: Record, item: Record) -> list[tuple[str, list[Piece]]]:
    """`item` is the revision that was reviewed, with its story."""
    return diff_fields(item, {"answer": item["answer"]} | with_key_following(item, proposal))
