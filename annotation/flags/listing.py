"""A project's flagged items, and one item's flags, for a lead. Whoever gets them has a sight recorded."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import QuerySet

from accounts.models import Member
from annotation.enums import FlagClosure, Via
from annotation.flags.raising import open_flags
from annotation.flags.withholding import withheld_items
from annotation.keys import reveal
from annotation.models import Flag, Item
from annotation.records import Record


@dataclass(frozen=True)
class FlagFilter:
    kind: str = ""
    source: str = ""
    status: str = ""  # the item's

    def items(self, member: Member) -> QuerySet[Item]:
        flags = open_flags().filter(**self._of_a_flag())
        items = member.project.items.filter(pk__in=flags.values("item")).exclude(pk__in=withheld_items(member))
        return (items.filter(status=self.status) if self.status else items).order_by("position")

    def matches(self, flag: Flag) -> bool:
        return all(getattr(flag, name) == value for name, value in self._of_a_flag().items())

    def _of_a_flag(self) -> dict[str, str]:
        return {name: value for name, value in (("kind", self.kind), ("source", self.source)) if value}


class FlaggedItem(NamedTuple):
    item: Item
    record: Record
    flags: list[Flag]  # those that the filter matches
    other_flags: int


def _in_order(flags: QuerySet[Flag]) -> QuerySet[Flag]:
    return flags.select_related("screening", "author", "closed_by").order_by("raised_at", "pk")


def flagged_rows(*, member: Member, items: Sequence[Item], wanted: FlagFilter, via: Via) -> list[FlaggedItem]:
    records = reveal(viewer=member.user, revision_ids=[item.current_id for item in items], via=via)
    found = defaultdict(list)
    for flag in _in_order(open_flags().filter(item__in=items)):
        found[flag.item_id].append(flag)
    rows = []
    for item, record in zip(items, records, strict=True):
        matching = [flag for flag in found[item.pk] if wanted.matches(flag)]
        rows.append(FlaggedItem(item, record, matching, len(found[item.pk]) - len(matching)))
    return rows


def flags_of(member: Member, item: Item) -> list[Flag]:
    """Open and closed. The caller has revealed every revision of the item."""
    flags = _in_order(item.flags.exclude(closure=FlagClosure.REPEATED))
    return [] if item.pk in withheld_items(member) else list(flags)
