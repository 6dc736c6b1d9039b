"""Why a row that looks like a turn was read as a plain item."""

from collections.abc import Mapping
from typing import Any

from django.utils.translation import gettext as _

from annotation.importing.column_names import MAKE_A_TURN, turn_field, usual_turn_names
from annotation.importing.parsing.columns import Columns
from annotation.importing.parsing.turn_cells import is_empty


def unread_turn_fields(columns: Columns) -> set[str]:
    """The fields of a turn that some column is named for, though it is kept in `meta`."""
    return {field.partition(".")[0] for field in map(turn_field, columns.unused) if field} - columns.left_out


def why_no_turn(line: int, columns: Columns, cells: Mapping[str, Any]) -> str:
    """Empty if the row doesn't look like one. `cells` need hold only the columns that a plain item has no use for."""
    if columns.holds("turn"):
        filled = {
            field.partition(".")[0] for field, header in columns.fields.items() if not is_empty(cells.get(header))
        }
        if filled & set(MAKE_A_TURN) and "turn" not in filled:
            message = _(
                "The row at line %(line)d has no turn number, so it isn't read as a turn. Number it, if it is one."
            )
            return message % {"line": line}
        return ""
    named = unread_turn_fields(columns)
    missing = [field for field in MAKE_A_TURN if field not in named]
    if not 0 < len(missing) < len(MAKE_A_TURN):
        return ""
    message = _(
        "The row at line %(line)d isn't read as a turn, since no column was found for: %(columns)s. "
        "If it is one, add or rename that column."
    )
    return message % {"line": line, "columns": ", ".join(map(usual_turn_names, missing))}
