"""Turns files into checked rows. It decides what needs a whole file or sheet, such as how numeric keys count."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from django.utils.translation import gettext as _

from annotation.content import clean_json
from annotation.enums import BlankStory, KeyBase
from annotation.importing.column_names import WRONG, any_field, plain, rarer_field, synonym_groups, turn_field
from annotation.importing.files import BadRow, ImportNote, RawRow, RowError, SourceFile, UnreadableFile
from annotation.importing.options import Options, hinted
from annotation.importing.parsing.almost_turns import why_no_turn
from annotation.importing.parsing.columns import SLOT, Columns, find_columns
from annotation.importing.parsing.findings import RowFindings, problem_of
from annotation.importing.parsing.openings import DITTO, cell_of, share_openings
from annotation.importing.parsing.options_and_keys import UnclearBase, cell_text
from annotation.importing.parsing.other_downloads import refusal_of
from annotation.importing.parsing.repeated_text import drop_repeated_columns
from annotation.importing.parsing.rows import ImportRow, read_row
from annotation.importing.parsing.someval import DIM, Paradigms
from annotation.importing.parsing.values import RowSettings, checked_cells
from annotation.importing.readers import read_rows
from sombench_core.errors import Invalid
from sombench_core.text import printable

# (rows done, rows found so far)
OnProgress = Callable[[int, int], None]
_WORTH_A_NOTE = ("story", "options", WRONG)
_READABLE = (ImportRow, UnclearBase)


@dataclass
class FilePart:
    """A file, or a sheet of one, with the columns that were found in it."""

    file: str
    sheet: str
    rows: int
    headers: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)

    def has_column(self, name: str, column: str) -> bool:
        return self.fields.get(name) == column or plain(column) in map(plain, self.headers)


class FileParser:
    def __init__(
        self,
        sources: Sequence[SourceFile],
        options: Options,
        progress: OnProgress | None = None,
        paradigms: Paradigms | None = None,
    ) -> None:
        self.options = options
        self.rows: list[ImportRow] = []
        self.problems: list[RowError] = []
        self.bad_rows: list[BadRow] = []  # those of the problems that may be about a turn
        self.notes: list[ImportNote] = []
        self.parts: list[FilePart] = []
        self._progress = progress
        self._settings = RowSettings(options.language, paradigms, options.key_base)
        self._column_cache: dict[tuple[tuple[str, ...], tuple[str, ...], bool], Columns | Invalid] = {}
        self._filled: set[str] = set()  # the columns of the present table that hold something
        self._row_notes: dict[int, tuple[str, ...]] = {}  # by the id of a raw row
        for source in sources:
            found = read_rows(source, options)
            self.notes += [each for each in found if isinstance(each, ImportNote)]
            self.problems += [each for each in found if type(each) is RowError]
            raws = [each for each in found if isinstance(each, RawRow)]
            filled = [raw for raw in raws if not all(cell in (None, "") for cell in raw.cells.values())]
            if filled and (refusal := refusal_of(filled[0].cells)):
                self.problems.append(RowError(source.name, 0, "", refusal))
                continue
            self._rows_found = len(self.rows) + len(raws)
            try:
                self.notes += drop_repeated_columns(source, filled, self._field_of)
            except UnreadableFile as error:
                self.problems.append(RowError(source.name, 0, "", str(error)))
                continue
            first_row = len(self.rows)
            for _sheet, part in groupby(filled, key=lambda raw: raw.sheet):
                self._read_part(list(part))
            self._blame_rows_above([each for each in found if type(each) is RowError], self.rows[first_row:])
        for name, column in options.mapping.items():
            if column and self.parts and not any(part.has_column(name, column) for part in self.parts):
                raise Invalid({"map": _("No row has a column “%(column)s”.") % {"column": printable(column)}})

    def _blame_rows_above(self, broken: list[RowError], rows: list[ImportRow]) -> None:
        """A line that can't be read at all may be the last turn of the episode above it."""
        by_sheet = {sheet: list(part) for sheet, part in groupby(rows, key=lambda row: row.sheet)} if broken else {}
        for problem in broken:
            part = by_sheet.get(problem.sheet, [])
            if (at := bisect_left(part, problem.line, key=lambda row: row.line)) and (above := part[at - 1]).item.turn:
                self.bad_rows.append(BadRow(problem, above.ids["scenario_id"], above.scenario.story))

    def _field_of(self, header: str) -> str | None:
        for name, column in self.options.mapping.items():
            if plain(header) in map(plain, [column, column.partition(".")[0], *SLOT.findall(column)]):
                return name
        return any_field(header)

    def _empty_synonyms(self, raw: RawRow, headers: tuple[str, ...]) -> tuple[str, ...]:
        """The empty columns beside a filled one of the same meaning. In a table, the whole column must be empty."""
        empty: list[str] = []
        for group in synonym_groups(headers):
            if raw.form == "table":
                blank = [header for header in group if header not in self._filled]
            else:
                blank = [header for header in group if raw.cells[header] in (None, "", [], {})]
            # An open item has a reference answer in place of a key.
            if 0 < len(blank) < len(group) and not (rarer_field(group[0]) == "answer" and _has_reference(raw)):
                empty += blank
        return tuple(empty)

    def _columns(self, raw: RawRow, broad: bool) -> Columns | Invalid:
        names = tuple(raw.cells)
        key = (names, self._empty_synonyms(raw, names), broad)
        if key not in self._column_cache:
            try:
                headers = [clean_json(header, header) for header in raw.cells]
                self._column_cache[key] = find_columns(
                    headers, language=self.options.language, mapping=self.options.mapping, broad=broad, empty=key[1]
                )
            except Invalid as invalid:
                self._column_cache[key] = invalid
        return self._column_cache[key]

    def _found_columns(self, raw: RawRow) -> Columns | None:
        return columns if isinstance(columns := self._columns(raw, True), Columns) else None

    def _read(self, raw: RawRow, *, broad: bool, settings: RowSettings | None = None) -> ImportRow | Invalid:
        columns = self._columns(raw, broad)
        if isinstance(columns, Invalid):
            return columns
        findings = RowFindings()
        try:
            return read_row(raw, columns, findings, settings or self._settings)
        except Invalid as invalid:
            return invalid.with_traceback(None)
        finally:
            self._row_notes[id(raw)] = tuple(findings.notes)

    def _with_progress(self, raws: list[RawRow]) -> Iterator[RawRow]:
        for index, raw in enumerate(raws):
            if self._progress and index % 1000 == 0:
                self._progress(len(self.rows) + index, self._rows_found)
            yield raw

    def _read_as_item_records(self, raws: list[RawRow]) -> list[ImportRow | Invalid] | None:
        """Reads JSON with the usual names alone, so that it gives the items that it always gave. None if that fails."""
        if raws[0].form != "json" or self.options.key_base:
            return None
        results = []
        for raw in self._with_progress(raws):
            result = Invalid({}) if raw.entry else self._read(raw, broad=False)
            if isinstance(result, Invalid):
                result = self._read(raw, broad=True)
                if raw.entry or isinstance(result, ImportRow | UnclearBase):
                    return None
            results.append(result)
        usual, broad = self._columns(raws[0], False), self._columns(raws[0], True)
        some_read = any(isinstance(each, ImportRow) for each in results)
        if some_read and isinstance(usual, Columns) and isinstance(broad, Columns):
            missed = {name: broad.fields[name] for name in sorted(broad.fields.keys() - usual.fields.keys())}
            missed |= {WRONG: broad.wrong[0]} if broad.wrong != usual.wrong else {}
            if pairs := {name: header for name, header in missed.items() if len(name) == 1 or name in _WORTH_A_NOTE}:
                message = _("These columns seem to hold a story or options: %(columns)s. To read them so, choose them.")
                message %= {"columns": printable(", ".join(pairs.values()))}
                flags = printable(", ".join(f"{name}={header}" for name, header in pairs.items()))
                hint = f"--map for each of {flags}" if len(pairs) > 1 else f"--map {flags}"
                self.notes.append(ImportNote(raws[0].file, 0, "", hinted(message, hint)))
        return results

    def _read_broadly(self, raws: list[RawRow]) -> list[ImportRow | Invalid]:
        """Reads with the rarer names and layouts too. In a table, a row may take the story above it."""
        results: list[ImportRow | Invalid] = []
        above, no_turn = None, ""
        for index, raw in enumerate(self._with_progress(raws)):
            columns = self._columns(raw, True)
            if raw.form == "table" and isinstance(columns, Columns) and "story" in columns.fields:
                header = columns.fields["story"]
                story = raw.cells[header]
                # A turn takes the story above it only if both rows are turns. The first that isn't is the cause.
                no_turn = ("" if story else no_turn) or why_no_turn(raw.line, columns, raw.cells)
                # An empty story means no story in an exported row, and in a row with no story above it.
                stated = columns.exported and raw.cells[columns.fields["id"]]
                if stated or (story and str(story).strip() not in DITTO):
                    above = story or above
                elif above and (story or self.options.blank_story == BlankStory.ABOVE):
                    raw = raws[index] = replace(raw, cells=raw.cells | {header: above})
                elif above and not self.options.blank_story and isinstance(self._read(raw, broad=True), _READABLE):
                    message = _("The story is empty. Say whether that means the story above, or no story.")
                    message = f"{hinted(message, '--blank-story above, or none')} {no_turn}".strip()
                    results.append(Invalid({"story": message}))
                    continue
            results.append(self._read(raw, broad=True))
        return self._with_proven_base(raws, results)

    def _with_proven_base(self, raws: list[RawRow], results: list[ImportRow | Invalid]) -> list[ImportRow | Invalid]:
        """A key of 0 shows that the keys count from 0; one that equals the number of options, from 1."""
        unclear = {index: result for index, result in enumerate(results) if isinstance(result, UnclearBase)}
        proofs = {base: index for index, result in reversed(unclear.items()) for base in result.proves}
        if len(proofs) == 1:
            [(base, index)] = proofs.items()
            message = _("This key shows how the keys count, and all are read so: %(base)s.")
            raw = raws[index]
            self.notes.append(ImportNote(raw.file, raw.line, "", message % {"base": KeyBase(base).label}, raw.sheet))
            settings = self._settings._replace(key_base=base, inferred=True)
            for index in unclear:
                results[index] = self._read(raws[index], broad=True, settings=settings)
        return results

    def _header_fault(self, raw: RawRow) -> Invalid | None:
        columns = self._columns(raw, True)
        if isinstance(columns, Invalid):
            return columns
        if columns.holds("question"):
            return None
        message = _(
            "No column holds the question. The columns are: %(columns)s. Choose one, say that "
            "there is no header line, or choose other sheets."
        ) % {"columns": printable(", ".join(raw.cells))}
        return Invalid({"question": hinted(message, "--map question=COLUMN, --no-header, --sheet")})

    def _report_row_notes(self, raws: list[RawRow]) -> None:
        """Reports each note once, at the first row that has it."""
        alike: dict[str, list[RawRow]] = {}
        for raw in raws:
            for note in self._row_notes.get(id(raw), ()):
                alike.setdefault(note, []).append(raw)
        self._row_notes.clear()
        for note, (first, *others) in list(alike.items())[:20]:
            more = _("Further rows like this: %(count)d.") % {"count": len(others)} if others else ""
            self.notes.append(ImportNote(first.file, first.line, first.entry, f"{note} {more}".strip(), first.sheet))

    def _read_part(self, raws: list[RawRow]) -> None:
        first = raws[0]
        headers = dict.fromkeys(header for raw in raws for header in raw.cells)
        if isinstance(meta := first.cells.get("meta"), dict) and "dim" in meta:
            headers[DIM] = None
        self.parts.append(part := FilePart(first.file, first.sheet, len(raws), list(headers)))
        if first.form == "table":
            self._filled = {header for raw in raws for header, cell in raw.cells.items() if cell}
        if self.options.blank_story != BlankStory.NONE and (self.options.mapping or any(map(turn_field, headers))):
            share_openings(raws, self._found_columns)
        usual = None
        if first.form != "json" and not first.entry and (fault := self._header_fault(first)):
            self.problems.append(problem_of(fault, replace(first, line=0), None))
        else:
            usual = self._read_as_item_records(raws)
            unplaced = []
            first_row = len(self.rows)
            for raw, result in zip(raws, usual or self._read_broadly(raws), strict=True):
                if isinstance(result, ImportRow):
                    self.rows.append(result)
                else:
                    found = self._found_columns(raw)
                    self.problems.append(problem := problem_of(result, raw, found))
                    name, story = (_as_read(raw, found, field) for field in ("scenario_id", "story"))
                    if name or story:
                        self.bad_rows.append(BadRow(problem, name, story))
                    else:
                        unplaced.append(problem)
            self._blame_rows_above(unplaced, self.rows[first_row:])
            self._report_row_notes(raws)
        for raw in {tuple(raw.cells): raw for raw in raws}.values():
            if isinstance(columns := self._columns(raw, usual is None), Columns):
                wrong = {WRONG: ", ".join(columns.wrong)} if columns.wrong else {}
                inner = {
                    field: f"{header}.{name}"
                    for field, (header, name) in columns.inner.items()
                    if any(isinstance(cell := each.cells.get(header), dict | str) and name in cell for each in raws)
                }
                part.fields = columns.fields | columns.patterns | inner | wrong | part.fields


def _as_read(raw: RawRow, columns: Columns | None, field: str) -> str:
    """The text that a bad row would have had in this field. Empty if that can't be told."""
    if not columns or not cell_of(raw, columns, field):
        return ""
    try:
        return cell_text(checked_cells(raw, columns, RowFindings())[columns.fields[field]], field)
    except Invalid:
        return ""


def _has_reference(raw: RawRow) -> bool:
    return any(cell and rarer_field(header) == "reference" for header, cell in raw.cells.items())
