"""Flags in words. They are part of the key: whoever passes them to a person records the sight."""

from collections.abc import Sequence

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext

from annotation.enums import FlagKind
from annotation.flags.checks import Doubt, TurnDoubt
from annotation.flags.lineage import read_cause
from annotation.flags.raising import open_flags
from annotation.flags.revisions import OF_A_TURN
from annotation.models import Flag
from sombench_core.db import chunks

_PARTS = {
    "story": gettext_lazy("Story"),
    "question": gettext_lazy("Question"),
    "options": gettext_lazy("Options"),
    "key": gettext_lazy("Key"),
    "turn": gettext_lazy("Turn"),
    "event": gettext_lazy("Event"),
    "reactions": gettext_lazy("Reactions"),
    "skill": gettext_lazy("Skill"),
}


def _describe_for_a_turn(doubt: Doubt) -> str:
    if doubt.kind == FlagKind.EVIDENCE:
        message = _("The evidence “%(quote)s” isn't in the story, or in an event or reaction before this question.")
        return message % {"quote": doubt.quote}
    message = _("The turn names “%(name)s”, who isn't in the story, or in an event or reaction before this question.")
    return message % {"name": doubt.quote}


def describe(doubt: Doubt) -> str:
    if isinstance(doubt, TurnDoubt):
        return _describe_for_a_turn(doubt)
    if doubt.kind == FlagKind.EVIDENCE:
        return _("The evidence “%(quote)s” isn't in the story.") % {"quote": doubt.quote}
    return _("The item names “%(name)s”, who isn't in the story.") % {"name": doubt.quote}


def _about_the_parent(flag: Flag) -> str:
    inherited, parts = read_cause(flag.cause)
    if flag.kind == FlagKind.PARENT_DISCARDED:
        return _("Its parent comes from an item that was discarded.") if inherited else _("Its parent was discarded.")
    if inherited:
        message = _("Its parent comes from an item that has changed since: %(parts)s.")
    else:
        message = _("Its parent has changed since this variant was made: %(parts)s.")
    return message % {"parts": pgettext("list", ", ").join(str(_PARTS[part]) for part in parts)}


def detail(flag: Flag) -> str:
    """What is in doubt, with the quote and the reason, in the active language."""
    kind = FlagKind(flag.kind)
    if kind in (FlagKind.EVIDENCE, FlagKind.ABSENT_NAME):
        return describe((TurnDoubt if flag.cause.startswith(OF_A_TURN) else Doubt)(kind, flag.quote))
    if kind in (FlagKind.STALE, FlagKind.PARENT_DISCARDED):
        return _about_the_parent(flag)
    reason = flag.reason
    if kind == FlagKind.SUSPECTED_WRONG_KEY and not reason:
        reason = _("Every model of a panel gave the same wrong answer, every time.")
    words = {"kind": kind.label, "quote": flag.quote, "reason": reason}
    if flag.quote:
        return (_("%(kind)s: “%(quote)s”. %(reason)s") % words).strip()
    return _("%(kind)s: %(reason)s") % words if reason else str(kind.label)


def flag_records(item_ids: Sequence[str]) -> dict[str, list[dict[str, str]]]:
    """The open flags of each of these items, oldest first."""
    found: dict[str, list[dict[str, str]]] = {item_id: [] for item_id in item_ids}
    for chunk in chunks(item_ids):
        for flag in open_flags().filter(item__in=chunk).order_by("raised_at", "kind", "quote"):
            found[flag.item_id].append({"kind": flag.kind, "detail": detail(flag)})
    return found
