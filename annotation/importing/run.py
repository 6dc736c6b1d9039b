"""An import from start to end: all of it is stored, or none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from django.utils.translation import gettext as _

from accounts import audit
from accounts.audit import Action
from accounts.models import Project, User
from annotation.batches import new_batch
from annotation.changeset import Changeset, Stale
from annotation.exposure import record_exposure
from annotation.importing.columns import Columns, find_columns
from annotation.importing.files import Problem, Source, read_rows
from annotation.importing.placing import lookup
from annotation.importing.plan import Plan
from annotation.importing.rows import Row, problem_of, read_row
from annotation.models import Batch
from annotation.vocabulary import Change, Via
from sombench_core.errors import Invalid
from sombench_core.text import printable

_ATTEMPTS = 3


@dataclass(frozen=True)
class Options:
    language: str = ""
    mapping: Mapping[str, str] = field(default_factory=dict)
    batch: str = ""
    dry_run: bool = False
    skip_invalid: bool = False
    draft: bool = False
    update: bool = False


@dataclass(frozen=True)
class Report:
    created: int
    updated: int
    unchanged: int
    problems: list[Problem]
    warnings: list[str]
    refused: bool
    batch: str

    @property
    def counts(self) -> dict[str, int]:
        return {
            "created": self.created,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "invalid": len(self.problems),
        }


def _read(sources: Sequence[Source], language: str, mapping: Mapping[str, str]) -> tuple[list[Row], list[Problem]]:
    rows, problems = [], []
    layouts: dict[tuple[str, ...], Columns] = {}
    for source in sources:
        for raw in read_rows(source):
            if isinstance(raw, Problem):
                problems.append(raw)
                continue
            headers = tuple(raw.cells)
            if all(cell in (None, "") for cell in raw.cells.values()):
                continue
            try:
                if headers not in layouts:
                    layouts[headers] = find_columns(headers, language=language, mapping=mapping)
                rows.append(read_row(raw, layouts[headers]))
            except Invalid as invalid:
                problems.append(problem_of(invalid, raw.file, raw.line, layouts.get(headers)))
    for name, column in mapping.items():
        if layouts and not any(name in columns.fields for columns in layouts.values()):
            raise Invalid({"map": _("No row has a column “%(column)s”.") % {"column": printable(column)}})
    return rows, problems


def _warnings(rows: list[Row], changes: Changeset) -> Iterator[str]:
    if unused := dict.fromkeys(printable(name, 40) for row in rows for name in row.columns.unused if name in row.meta):
        yield _("These columns fit no field, and are kept in meta: %(columns)s.") % {
            "columns": ", ".join(list(unused)[:30])
        }
    if storyless := sum("story" not in row.columns.fields and bool(row.columns.unused) for row in rows):
        yield _(
            "Rows with no story column: %(count)d. If one of the columns is the story, name it with story=COLUMN."
        ) % {"count": storyless}
    for row in [row for row in rows if len(set(row.item.options)) < len(row.item.options)][:20]:
        yield str(row.problem(Invalid({"options": _("Two options have the same text.")})))
    if repeats := lookup(changes.project.items.only("pk"), "source_id", (item.source_id for item in changes.items)):
        message = _(
            "New items that share a source id with an item already in the bank: %(count)d. "
            "To change an item, edit its row in an export."
        )
        yield message % {"count": len(repeats)}
    if carried := sum(revision.change == Change.STORY for revision in changes.item_revisions):
        yield _("Other items that go back to review because their scenario changed: %(count)d.") % {"count": carried}


def _batch_name(sources: Sequence[Source]) -> str:
    return PurePath(sources[0].name).stem[:90] + (f" +{len(sources) - 1}" if len(sources) > 1 else "")


def _attempt(
    project: Project,
    actor: User | None,
    sources: Sequence[Source],
    rows: list[Row],
    unread: list[Problem],
    options: Options,
) -> Report:
    imports = project.events.filter(action=Action.IMPORTED)
    imports_before = imports.count()
    batch = new_batch(project=project, actor=actor, name=options.batch or _batch_name(sources), kind=Batch.IMPORT)
    changes = Changeset(project=project, author=actor)
    plan = Plan(changes, update=options.update)
    plan.add(rows, batch=batch, draft=options.draft)
    order = {source.name: index for index, source in enumerate(sources)}
    problems = sorted([*unread, *plan.problems], key=lambda problem: (order[problem.file], problem.line))
    if any(not options.skip_invalid or not problem.line for problem in problems):
        return Report(0, 0, plan.unchanged, problems, [], refused=True, batch="")
    warnings = list(_warnings(rows, changes))
    report = Report(
        len(changes.items), plan.updated, plan.unchanged, problems, warnings, False, batch.name if changes.items else ""
    )
    if options.dry_run:
        return report

    def no_import_meanwhile() -> None:
        # It may have added these very rows.
        if imports.count() != imports_before:
            raise Stale

    if changes.item_revisions:
        changes.batches += [batch] if changes.items else []
        changes.events.append(
            audit.event(Action.IMPORTED, actor=actor, project=project, target=report.batch, **report.counts)
        )
        changes.store(check=no_import_meanwhile)
    if actor:
        record_exposure(viewer=actor, revision_ids=sorted(plan.equal_revisions), via=Via.FILE)
    return report


def _record_guesses(project: Project, actor: User, rows: list[Row]) -> None:
    """Even a checked or refused import tells whether a row's key is the bank's."""
    asked = {(row.scenario.story, row.item.question) for row in rows}
    items = project.items.values_list("current_id", "current__scenario_revision__story", "current__question")
    found = lookup(items, "current__question", (question for _story, question in asked))
    guessed = [revision_id for revision_id, story, question in found if (story, question) in asked]
    record_exposure(viewer=actor, revision_ids=guessed, via=Via.FILE)


def import_files(*, project: Project, actor: User | None, sources: Sequence[Source], options: Options) -> Report:
    rows, problems = _read(sources, options.language or project.language, options.mapping)
    if actor:
        _record_guesses(project, actor, rows)
    for _retry in range(_ATTEMPTS - 1):
        try:
            return _attempt(project, actor, sources, rows, problems, options)
        except Stale:
            continue
    return _attempt(project, actor, sources, rows, problems, options)
