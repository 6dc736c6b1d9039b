"""What a variant was meant to change, for its reviewers at stage 3.

It tells much of the parent's key, as an earlier revision's key tells of a later one's. The record is the same too:
whoever gets this far has a sight recorded in the family, and so is exposed for the parent.
"""

from collections.abc import Sequence

from django.utils.translation import gettext_lazy as _

from annotation.enums import KEY_MOVING_VARIANTS, Variant
from annotation.item_types import type_rules
from annotation.models import ItemRevision
from annotation.records import Record
from review.enums import KeyIntent

MEANINGS = {
    Variant.PERSPECTIVE: _("Only the narrator changes. The events, and who knows what, stay."),
    Variant.LENGTH: _("Only the length changes. No clue is added or lost."),
    Variant.SURFACE: _("Only names, objects and setting change. The events, and who knows what, stay."),
    Variant.DISTRACTOR: _("Only the wrong options change. The new ones are as tempting, and as surely wrong."),
    Variant.KNOWLEDGE: _("Only who saw or heard the key fact changes, and at least one key changes with it."),
    Variant.POWER: _("Only the rank or power between the people changes, and at least one key changes with it."),
    Variant.CONTROL: _("The nearest story in which the paradigm’s phenomenon is absent, so at least one key changes."),
    Variant.HARDENED: _("A harder item of the same paradigm: harder by its reasoning, never by ambiguity or trivia."),
}


def _claimed(revisions: Sequence[ItemRevision], name: str) -> str:
    """What the writer, or an imported file, said. An edit has an origin of its own, so earlier ones are read too."""
    origins = (origin for each in revisions for origin in (each.origin, each.origin.get("stated")))
    said = (origin.get(name) for origin in origins if isinstance(origin, dict))
    return next((each for each in said if each and isinstance(each, str)), "")


def variant_intent(kind: str, lineages: Sequence[Sequence[ItemRevision]]) -> Record | None:
    if kind == Variant.ORIGINAL:
        return None
    change = _claimed([revision for lineage in lineages for revision in lineage], "change")
    return {"kind": kind, "meaning": str(MEANINGS[Variant(kind)]), "change": change}


def key_intent(kind: str, lineage: Sequence[ItemRevision]) -> str | None:
    """None where it isn't known, and for a hardened item, whose key is its own."""
    if kind in (Variant.ORIGINAL, Variant.HARDENED):
        return None
    if kind not in KEY_MOVING_VARIANTS:
        return KeyIntent.STAY
    now, parent = lineage[0], lineage[0].item.parent
    if not parent:
        return None
    if not type_rules(now.type).is_judged and now.options == parent.options:
        return KeyIntent.STAY if now.answer == parent.answer else KeyIntent.CHANGE
    if now.reference and now.reference == parent.reference:
        return KeyIntent.STAY
    # Other words may say the same, so only the writer can tell.
    return {"kept": KeyIntent.STAY, "changed": KeyIntent.CHANGE}.get(_claimed(lineage, "key"))
