"""A row whose options were moved, while their reasons, or a turn's reactions and moves, were left where they stood."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

from accounts.models import Project
from annotation.content import fingerprint
from annotation.following_options import following
from annotation.importing.matching import lookup
from annotation.importing.parsing.rows import ImportRow
from annotation.item_types import type_rules
from annotation.models import ItemRevision

_OF_AN_OPTION = ("reactions", "moves", "option_reasons")


def _base(row: ImportRow, revisions: list[ItemRevision]) -> ItemRevision:
    """The revision that the row was edited from, so that a second import of the file reads as the first did."""

    def likeness(each: ItemRevision) -> tuple[int, ...]:
        same = (each.reactions == row.item.reactions, each.option_reasons == row.item.option_reasons)
        return each.number == row.revision, *same, each.number

    return max(revisions, key=likeness)


class MovedOptions:
    """`rows` are the given ones, with whatever was left behind put back under its option."""

    def __init__(self, project: Project, rows: list[ImportRow]) -> None:
        self.followed: list[ImportRow] = []
        self.unclear: list[ImportRow] = []  # some were edited and some left behind, so all stay as written
        revisions: dict[str, list[ItemRevision]] = defaultdict(list)
        stored = ItemRevision.objects.filter(item__project=project).only("item", "number", "options", *_OF_AN_OPTION)
        ids = (row.ids["id"] for row in rows if row.item.turn or row.item.option_reasons)
        for revision in lookup(stored, "item", ids):
            revisions[revision.item_id].append(revision)
        self.rows = [
            self._follow(row, _base(row, revisions[row.ids["id"]])) if row.ids["id"] in revisions else row
            for row in rows
        ]

    def _follow(self, row: ImportRow, base: ItemRevision) -> ImportRow:
        places = range(len(base.options))
        if not type_rules(row.item.type).has_own_options or len(row.item.options) != len(places):
            return row
        sources = following(places, base.options, row.item.options, None)
        if set(sources) != set(places):
            return row
        moved = [place for place in places if sources[place] != place]
        changes: dict[str, Any] = {}
        unclear = False
        for name in _OF_AN_OPTION:
            old, new = getattr(base, name), getattr(row.item, name)
            if not len(old) == len(new) == len(places):
                continue
            if not any(new[place] == old[place] != old[sources[place]] for place in moved):
                continue
            if all(new[place] == old[place] for place in moved):
                changes[name] = [new[source] for source in sources]
            else:
                unclear = True
        if changes:
            item = replace(row.item, **changes)
            row = replace(row, item=item, fingerprint=fingerprint(row.scenario.story, item))
            self.followed.append(row)
        if unclear:
            self.unclear.append(row)
        return row
