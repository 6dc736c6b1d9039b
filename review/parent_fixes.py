"""Carrying a parent's fix to its variants: what changed in the parent, and that change laid over the variant."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from accounts.models import Member, User
from annotation.access import visible_items
from annotation.changeset import Changeset
from annotation.content import LETTERS
from annotation.enums import KEY_MOVING_VARIANTS, FlagKind, Variant, Via
from annotation.flags.lineage import SHAPES_A_VARIANT
from annotation.flags.raising import open_flags
from annotation.flags.withholding import withheld_items
from annotation.following_options import turn_following
from annotation.item_types import type_rules
from annotation.keys import reveal
from annotation.lineage import stale_variants
from annotation.models import Item, ItemRevision
from annotation.records import Record
from sombench_core.errors import Invalid
from sombench_core.ids import number_of, owner_of

# These kinds differ from their parent in what decides the key, so its new key may be wrong for them.
_WITH_OWN_KEY = (*KEY_MOVING_VARIANTS, Variant.HARDENED)
_OF_THE_KEY = ("answer", "reference", "points", "rationale", "option_reasons", "skill", "moves")
# After the end of a sentence, and any quotation mark that closes it.
_SENTENCE = re.compile(r".+?(?:[。！？\n]+[”’」』]*|[.!?]+[”’\"']*\s+|$)", re.DOTALL)


@dataclass(frozen=True)
class ParentFix:
    before: Record
    after: Record

    @property
    def moved_the_key(self) -> bool:
        return key_in_words(self.before) != key_in_words(self.after)


def key_in_words(record: Record) -> list[str]:
    """Letters say nothing across a family, since a variant's options are shuffled."""
    return sorted(_right(record)) or [record["reference"], *record["points"]]


def flagged_stale(items: QuerySet[Item]) -> QuerySet[Item]:
    """Those whose own parent has changed. A variant's variant waits until the fix has reached its parent."""
    return stale_variants(items).filter(pk__in=open_flags().filter(kind=FlagKind.STALE).values("item"))


def variants_behind(member: Member, scenario_id: str) -> QuerySet[Item]:
    """The stale variants of this scenario's items, but for those that the member is reviewing."""
    variants = Item.objects.filter(parent__item__scenario=scenario_id)
    return flagged_stale(variants.exclude(pk__in=withheld_items(member)))


def stale_parents(item_ids: Iterable[str]) -> dict[str, tuple[str, str]]:
    """For each of these that is stale: the parent's revision that it follows, and the parent's current one."""
    rows = flagged_stale(Item.objects.filter(pk__in=item_ids)).values_list("pk", "parent", "parent__item__current")
    return {pk: (before, after) for pk, before, after in rows}


def parents_to_show(member: Member, item_ids: Iterable[str]) -> dict[str, tuple[str, str]]:
    """As `stale_parents`, for those of the items that the member may open and isn't reviewing."""
    items = visible_items(member).filter(pk__in=set(item_ids) - withheld_items(member))
    return stale_parents(items.values_list("pk", flat=True))


def reveal_fixes(*, viewer: User, pairs: dict[str, tuple[str, str]], via: Via) -> dict[str, ParentFix]:
    records = iter(reveal(viewer=viewer, revision_ids=[pk for pair in pairs.values() for pk in pair], via=via))
    return {item_id: ParentFix(next(records), next(records)) for item_id in pairs}


def follow_parents(changes: Changeset, variants: Sequence[Item], numbers: Mapping[str, int]) -> list[str]:
    """Each now follows this revision of its parent. Returns those that stay stale, since it has changed again."""
    wanted = {each.pk: f"{owner_of(each.parent_id or '')}.{numbers[each.pk]}" for each in variants}
    revisions = ItemRevision.objects.select_related("item__current").in_bulk(wanted.values())
    still_stale = []
    for each in variants:
        shown = revisions.get(wanted[each.pk])
        if not shown or not each.parent_id:
            raise Invalid({"follows": _("Name only variants in this scenario, each with a revision of its parent.")})
        # Someone else may have carried a later fix meanwhile.
        if shown.number > number_of(each.parent_id):
            changes.follow_parent(each, shown.pk)
            if any(getattr(shown, name) != getattr(shown.item.current, name) for name in SHAPES_A_VARIANT):
                still_stale.append(each.pk)
    return still_stale


def _patched(text: str, before: str, after: str) -> str:
    """Each changed run of the parent's sentences, or else each of them, changes here too if it is here, once."""
    if text == before:
        return after
    old, new = _SENTENCE.findall(before), _SENTENCE.findall(after)
    for tag, start, end, new_start, new_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        runs = [("".join(old[start:end]), "".join(new[new_start:new_end]))]
        if tag == "insert" and old:
            # An added sentence is placed by its neighbour.
            neighbour, added = old[max(start - 1, 0)], runs[0][1]
            runs = [(neighbour, neighbour + added if start else added + neighbour)]
        elif runs[0][0] not in text and end - start == new_end - new_start:
            runs = list(zip(old[start:end], new[new_start:new_end], strict=True))
        for removed, added in runs:
            # Someone may have carried this change already.
            done = len(added) > len(removed) and added in text
            if tag != "equal" and removed and text.count(removed) == 1 and not done:
                text = text.replace(removed, added)
    return text


def _patched_list(mine: list[Any], before: list[Any], after: list[Any]) -> list[Any]:
    if mine == before:
        return after
    removed = [each for each in before if each not in after]
    if not removed or not all(each in mine for each in removed):
        return mine
    return [each for each in mine if each not in removed] + [each for each in after if each not in [*before, *mine]]


def _patched_options(variant: Record, before: Record, after: Record) -> Record:
    """A variant's options are shuffled, so each is found by its text."""
    names = ("type", "options", "answer", "option_reasons")
    if variant["type"] != before["type"]:
        return {}
    if variant["type"] != after["type"] or len(before["options"]) != len(after["options"]):
        same = sorted(variant["options"]) == sorted(before["options"]) and _right(variant) == _right(before)
        return {name: after[name] for name in names} if same and variant["variant"] not in _WITH_OWN_KEY else {}
    # What each of the parent's old options became. One that only moved is still itself.
    fresh = iter([text for text in after["options"] if text not in before["options"]])
    became = {text: text if text in after["options"] else next(fresh, text) for text in before["options"]}
    options = [became.get(text, text) for text in variant["options"]]
    patch: Record = {"options": options}
    if _right(variant) == _right(before) and _right(after) <= set(options):
        patch["answer"] = [letter for letter, text in zip(LETTERS, options, strict=False) if text in _right(after)]
    was, now, mine = (dict(zip(r["options"], r["option_reasons"], strict=False)) for r in (before, after, variant))
    if mine and type_rules(variant["type"]).has_options:
        patch["option_reasons"] = [
            now.get(became[text], "") if was.get(text) == mine[text] else mine[text] for text in variant["options"]
        ]
    return patch


def _per_option(record: Record, name: str) -> dict[str, Any]:
    return dict(zip(record["options"], record[name], strict=False))


def _patched_turn(variant: Record, before: Record, after: Record, patched: Record) -> Record:
    """`patched` has the variant's new type and options. A reaction and a move stay with their option."""
    patch = {name: after[name] for name in ("turn", "skill") if variant[name] == before[name]}
    patch["event"] = _patched(variant["event"], before["event"], after["event"])
    options, reacts_to_each = patched["options"], type_rules(patched["type"]).reacts_to_each_option
    if patched["type"] != variant["type"]:
        return patch | {name: after[name] for name in ("reactions", "moves")}
    if not variant["type"] == before["type"] == after["type"]:
        return patch
    # Both in the order of the parent's new options, and the variant's in that of its own.
    old = before | {"options": after["options"]} | turn_following(before, after["options"])
    own = variant | {"options": options} | turn_following(variant, options)
    was, now = (_per_option(each, "moves") for each in (old, after))
    moves = _per_option(own, "moves")
    moves = {text: now.get(text) if moves.get(text) == was.get(text) else moves.get(text) for text in options}
    patch["moves"] = [moves[text] for text in options] if any(moves.values()) else []
    if not reacts_to_each:
        return patch | {"reactions": [_patched(*(each["reactions"][0] for each in (variant, before, after)))]}
    was, now = (_per_option(each, "reactions") for each in (old, after))
    # An option that the variant words differently is found by its reaction.
    by_reaction = {reaction: text for text, reaction in was.items()}
    patch["reactions"] = [
        _patched(reaction, was[source], now[source])
        if (source := text if text in was else by_reaction.get(reaction))
        else reaction
        for text, reaction in zip(options, own["reactions"], strict=True)
    ]
    return patch


def _right(record: Record) -> set[str]:
    return {text for letter, text in zip(LETTERS, record["options"], strict=False) if letter in record["answer"]}


def carried_fields(variant: Record, fix: ParentFix) -> Record:
    """The fields that the parent's fix changes, where the variant had the parent's old text unchanged."""
    before, after = fix.before, fix.after
    patch = _patched_options(variant, before, after)
    if variant.get("turn") and before.get("turn"):
        patch |= _patched_turn(variant, before, after, variant | patch)
    texts, lists = ["story", "question", "rationale"], ["knowledge", "evidence"]
    if patch.get("type", variant["type"]) == after["type"]:
        texts, lists = [*texts, "reference"], [*lists, "points"]
    patch |= {name: _patched(variant[name], before[name], after[name]) for name in texts}
    patch |= {name: _patched_list(variant[name], before[name], after[name]) for name in lists}
    left = _OF_THE_KEY if variant["variant"] in _WITH_OWN_KEY else ()
    return {name: value for name, value in patch.items() if value != variant[name] and name not in left}
