"""What reading a row finds: all of its faults, and what was concluded about it."""

from django.utils.translation import gettext as _

from annotation.importing.files import RowError, RowPlace
from annotation.importing.options import hinted, on_a_page
from annotation.importing.parsing.columns import Columns
from annotation.importing.parsing.field_labels import field_label
from annotation.importing.parsing.options_and_keys import UnclearBase
from sombench_core.errors import Invalid
from sombench_core.text import printable

# Other benchmarks use these names for other things.
_AMBIGUOUS_NAMES = ("type", "perspective", "length", "variant", "language", "paradigm", "revision", "skill")
_MOST_FAULTS = 10


class RowFindings:
    """`with findings:` records a fault and goes on. Only a field's first fault is kept, since it causes the others."""

    def __init__(self) -> None:
        self.faults: dict[str, str] = {}
        self.notes: list[str] = []
        self.faulty_cells: dict[str, str] = {}  # by field, the header of a cell that is at fault
        self._unclear: UnclearBase | None = None

    def __enter__(self) -> None:
        pass

    def __exit__(self, _kind: object, error: object, _trace: object) -> bool:
        if not isinstance(error, Invalid):
            return False
        for field, message in error.fields.items():
            self.faults.setdefault(field, message)
        if isinstance(error, UnclearBase):
            self._unclear = error
        return True

    def raise_faults(self) -> None:
        faults = {name: text for name, text in self.faults.items() if self.faulty_cells.get(name, name) == name}
        if self._unclear:
            # Other rows may yet settle the base, and the row is then read again.
            self._unclear.fields = faults
            raise self._unclear
        if faults:
            raise Invalid(faults)


def _fault(field: str, message: str, columns: Columns | None) -> tuple[str, str]:
    """Names the column as the file spells it."""
    fields = columns.fields if columns else {}
    # Reactions and moves may have a column for each option, as `reactions.B`.
    header = fields.get(field) or ", ".join(fields[name] for name in fields if name.startswith(f"{field}.")) or None
    if header is None:
        label = _("Options") if field == "options" else field_label(field)
        column = label if label and on_a_page() else printable(field)
    else:
        column = printable(header) if header == field else hinted(printable(header), field.partition(".")[0])
    if field in _AMBIGUOUS_NAMES and columns and not columns.exported:
        message += " " + hinted(_("If the column means something else, leave it out."), f"--map {field}=")
    return column, printable(message, 1000)


def problem_of(invalid: Invalid, row: RowPlace, columns: Columns | None) -> RowError:
    """One problem for the row. Each further fault is a line of its message."""
    (column, message), *further = [_fault(*each, columns) for each in list(invalid.fields.items())[:_MOST_FAULTS]]
    lines = [message, *(f"{name}: {text}" for name, text in further)]
    return RowError(row.file, row.line, f"{row.entry} {column}".strip(), "\n".join(lines), row.sheet)
