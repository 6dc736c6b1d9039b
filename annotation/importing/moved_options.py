"""A turn's row whose options were moved, while their reactions, moves and reasons were left where they stood."""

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


def _base(row: ImportRow, revisions: list[ItemRevision]) -> ItemRevision:
    """The revision that the row was edited from, so that a second import of the file reads as the first did."""
    return max(
        revisions, key=lambda each: (each.number == row.revision, each.reactions == row.item.reactions, each.number)
    )


class MovedOptions:
    """`rows` are the given ones, with whatever was left behind put back under its option."""

    def __init__(self, project: Project, rows: list[ImportRow]) -> None:
        self.followed: list[ImportRow] = []
        self.unclear: list[ImportRow] = []  # some were edited and some left behind, so all stay as written
        revisions: dict[str, list[ItemRevision]] = defaultdict(list)
        stored = ItemRevision.objects.filter(item__project=project, turn__isnull=False)
        for revision in lookup(stored, "item", (row.ids["id"] for row in rows if row.item.turn)):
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
        for name in ("reactions", "moves", "option_reasons"):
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
