"""Rows with one id and different content, which copying a spreadsheet's row leaves behind."""

from django.utils.translation import gettext as _

from annotation.importing.files import RowError
from annotation.importing.parsing.rows import ImportRow
from sombench_core.errors import Invalid


def _differ(one: ImportRow, other: ImportRow) -> bool:
    return (one.stated, one.meta) != (other.stated, other.meta)


class CopiedRows:
    def __init__(self, rows: list[ImportRow]) -> None:
        self._by_id: dict[str, list[ImportRow]] = {}  # the first row, and the first that differs from it
        for row in rows:
            kept = self._by_id.setdefault(row.ids["id"], [row])
            if len(kept) == 1 and _differ(kept[0], row):
                kept.append(row)

    def check(self, row: ImportRow) -> None:
        """For a row that would change its item. The other row may be the original, which must not be overwritten."""
        for other in self._by_id[row.ids["id"]]:
            if _differ(other, row):
                message = _(
                    "Another row has the same id and other content: %(place)s. For a new item, clear the copy's id "
                    "and revision. To change the item, keep only one of the rows."
                )
                place = RowError(other.file, other.line, other.entry, "", other.sheet).place
                raise Invalid({"id": message % {"place": place}})
