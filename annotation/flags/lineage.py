"""The flags that a variant earns through its parent, or through the item that its parent was made from."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from annotation.content import story_hash
from annotation.enums import FlagKind, FlagSource, Status
from annotation.flags.raising import keep_earned, new_flag
from annotation.models import Item
from sombench_core.db import chunks
from sombench_core.text import to_json

KINDS = (FlagKind.STALE, FlagKind.PARENT_DISCARDED)
SHAPES_A_VARIANT = ("fingerprint", "reference", "points", "skill", "moves")
_PLAIN_PARTS = {
    "story": ("scenario_revision__story_hash",),
    "question": ("type", "question"),
    "options": ("options",),
    "key": ("answer", "reference", "points"),
}
_PARTS = _PLAIN_PARTS | {
    "turn": ("turn",),
    "event": ("event",),
    "reactions": ("reactions",),
    "skill": ("skill", "moves"),
}
_THEN, _NOW = "parent__", "parent__item__current__"
_COLUMNS = [side + name for side in (_THEN, _NOW) for names in _PARTS.values() for name in names]
_INHERITED = "^"


class _Variant(NamedTuple):
    revision_id: str
    is_discarded: bool
    parent_id: str
    causes: dict[FlagKind, str]  # those that lie in its own parent


def read_cause(cause: str) -> tuple[bool, list[str]]:
    """Whether it lies further up than the parent, and which parts changed there."""
    parts = cause.removeprefix(_INHERITED).partition(":")[0]
    return cause.startswith(_INHERITED), [part for part in parts.split("+") if part in _PARTS]


def _causes(row: dict[str, Any]) -> dict[FlagKind, str]:
    """A cause names the parent's state, so a dismissal holds until the parent changes, or is discarded, again."""
    causes = {}
    # A plain item's cause must stay what it was before there were turns, or its dismissal would lapse.
    parts = _PARTS if row[_THEN + "turn"] else _PLAIN_PARTS
    then, now = ({part: [row[side + name] for name in parts[part]] for part in parts} for side in (_THEN, _NOW))
    if changed := [part for part in parts if then[part] != now[part]]:
        causes[FlagKind.STALE] = f"{'+'.join(changed)}:{story_hash(to_json(now))}"
    if row["parent__item__status"] == Status.DISCARDED:
        causes[FlagKind.PARENT_DISCARDED] = row["parent__item__current"]
    return causes


def _with_ancestors(item_ids: Iterable[str]) -> dict[str, _Variant]:
    """Those of these items, and of their ancestors, that have a parent."""
    variants = Item.with_set_aside.filter(parent__isnull=False).values(
        "pk", "current", "status", "parent__item", "parent__item__status", "parent__item__current", *_COLUMNS
    )
    found: dict[str, _Variant] = {}
    asked: set[str] = set()
    wanted = set(item_ids)
    while wanted:
        asked |= wanted
        for chunk in chunks(sorted(wanted)):
            for row in variants.filter(pk__in=chunk):
                is_discarded = row["status"] == Status.DISCARDED
                found[row["pk"]] = _Variant(row["current"], is_discarded, row["parent__item"], _causes(row))
        wanted = {each.parent_id for each in found.values()} - asked
    return found


def descendants(item_ids: Iterable[str]) -> set[str]:
    found: set[str] = set()
    wanted = set(item_ids)
    while wanted:
        children = (Item.with_set_aside.filter(parent__item__in=chunk) for chunk in chunks(sorted(wanted)))
        wanted = {pk for each in children for pk in each.values_list("pk", flat=True)} - found
        found |= wanted
    return found


def _nearest_causes(item_id: str, variants: dict[str, _Variant]) -> dict[FlagKind, str]:
    causes: dict[FlagKind, str] = {}
    passed: set[str] = set()  # an imported file may make two items each other's parent
    while item_id in variants and item_id not in passed:
        for kind, cause in variants[item_id].causes.items():
            causes.setdefault(kind, _INHERITED + cause if passed else cause)
        passed.add(item_id)
        item_id = variants[item_id].parent_id
    return causes


def flag_variants(*, of: Sequence[str] = (), among: Sequence[str] = ()) -> None:
    """Brings these flags up to date: on the items `among`, and on all that descend from the items `of`."""
    wanted = {*among, *descendants(of)}
    variants = _with_ancestors(wanted)
    live = sorted(pk for pk in wanted if pk in variants and not variants[pk].is_discarded)
    earned = [
        new_flag(variants[pk].revision_id, kind, FlagSource.CODE, cause=cause)
        for pk in live
        for kind, cause in _nearest_causes(pk, variants).items()
    ]
    keep_earned(live, KINDS, earned)
