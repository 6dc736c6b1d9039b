"""An import from start to end: all of it is stored, or none."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import PurePath

from accounts.enums import Action
from accounts.models import Project, User
from annotation.batches import new_batch
from annotation.changeset import ChangedMeanwhile, Changeset
from annotation.enums import Via
from annotation.exposure import record_exposure
from annotation.importing.files import RowError, SourceFile
from annotation.importing.matching import Matches
from annotation.importing.moved_options import MovedOptions
from annotation.importing.options import Options
from annotation.importing.parsing.file_parser import FileParser, FilePart, OnProgress
from annotation.importing.parsing.rows import ImportRow
from annotation.importing.parsing.someval import Paradigms
from annotation.importing.plan import EditedRow, ImportPlan
from annotation.importing.warnings import about_deleted_turns, warnings_of
from annotation.importing.whole_episodes import BadEpisodes, skipped_with
from annotation.models import Batch
from annotation.taxonomy.node_text import is_paradigm

_ATTEMPTS = 3


@dataclass(frozen=True)
class ImportReport:
    created: int
    updated: int
    unchanged: int
    problems: list[RowError]
    warnings: list[str]
    refused: bool
    batch: str
    parts: list[FilePart]
    sheets: list[str]  # including those that were left out
    rows: list[ImportRow]
    edited: list[EditedRow]

    @property
    def counts(self) -> dict[str, int]:
        return {
            "created": self.created,
            "updated": self.updated,
            "unchanged": self.unchanged,
            "invalid": len(self.problems),
        }


def _batch_name(sources: Sequence[SourceFile]) -> str:
    return PurePath(sources[0].name).stem[:90] + (f" +{len(sources) - 1}" if len(sources) > 1 else "")


def _plan(
    project: Project, actor: User | None, parser: FileParser, rows: list[ImportRow], batch: Batch, matches: Matches
) -> tuple[ImportPlan, list[RowError], set[str]]:
    """The plan, the problems that it finds, and the revisions that it tells of.

    Skipping a bad row skips its episode, so the plan is then made again without that episode's rows.
    """
    options = parser.options
    problems: list[RowError] = []
    seen: set[str] = set()
    while True:
        plan = ImportPlan(Changeset(project=project, author=actor), update=options.update)
        plan.add(rows, batch=batch, draft=options.draft, unread=parser.bad_rows)
        if actor:
            # Even a dry run or a refusal shows whether a row's key is the bank's, and how many turns an episode has.
            seen |= plan.equal_revisions | plan.turns_read | matches.exposed_revisions(plan.new)
        problems += [each.problem for each in plan.bad_rows]
        bad = BadEpisodes([*parser.bad_rows, *plan.bad_rows])
        spoiled = {id(row): (row, found) for row in plan.row_of.values() if (found := bad.problem_beside(row))}
        if not (spoiled and options.skip_invalid):
            break
        refused = {id(each.row) for each in plan.bad_rows}
        problems += [skipped_with(row, found) for key, (row, found) in spoiled.items() if key not in refused]
        rows = [row for row in rows if id(row) not in spoiled and id(row) not in refused]
    if not spoiled:
        plan.changes.settle_episodes()
    return plan, problems, seen


def _attempt(
    project: Project,
    actor: User | None,
    sources: Sequence[SourceFile],
    parser: FileParser,
    also: Callable[[ImportReport], None] | None,
) -> ImportReport:
    moved = MovedOptions(project, parser.rows)
    rows, options = moved.rows, parser.options
    imports = project.events.filter(action=Action.IMPORTED)
    imports_before = imports.count()
    batch = new_batch(project=project, actor=actor, name=options.batch or _batch_name(sources), kind=Batch.IMPORT)
    matches = Matches(project, rows)
    plan, found, seen = _plan(project, actor, parser, rows, batch, matches)
    changes = plan.changes
    if actor:
        # The warnings quote the evidence of other items on a story that the file changes.
        seen |= {old for _item, old in changes.revised_items}
        record_exposure(viewer=actor, revision_ids=sorted(seen), via=Via.FILE)
    order = {source.name: index for index, source in enumerate(sources)}
    sheets = {(part.file, part.sheet): index for index, part in enumerate(parser.parts)}
    problems = sorted(
        [*parser.problems, *found],
        key=lambda problem: (order[problem.file], sheets.get((problem.file, problem.sheet), 0), problem.line),
    )
    refused = any(not options.skip_invalid or not problem.line for problem in problems)
    added = [] if refused else changes.items
    warnings = [] if refused else warnings_of(rows, plan, matches, moved)
    warnings += [] if problems else about_deleted_turns(rows)
    report = ImportReport(
        created=len(added),
        updated=0 if refused else len(plan.edited),
        unchanged=plan.unchanged,
        problems=problems,
        warnings=[*map(str, parser.notes), *warnings],
        refused=refused,
        batch=batch.name if added else "",
        parts=parser.parts,
        sheets=[name for name in [part.sheet for part in parser.parts] + [note.sheet for note in parser.notes] if name],
        rows=rows,
        edited=list(plan.edited.values()),
    )

    def no_import_meanwhile() -> None:
        # Another import may have added these same rows.
        if imports.count() != imports_before:
            raise ChangedMeanwhile
        if also:
            also(report)

    if (report.created or report.updated) and not options.dry_run:
        changes.batches += [batch] if added else []
        changes.log(Action.IMPORTED, target=report.batch, **report.counts)
        changes.store(check=no_import_meanwhile)
    return report


def import_files(
    *,
    project: Project,
    actor: User | None,
    sources: Sequence[SourceFile],
    options: Options,
    progress: OnProgress | None = None,
    also: Callable[[ImportReport], None] | None = None,
) -> ImportReport:
    """`also` runs in the transaction that stores the items, if there are any to store."""
    names = {node.code: node.current.text["zh"]["name"] for node in project.taxonomy.select_related("current")}
    paradigms = Paradigms({code: name for code, name in names.items() if is_paradigm(code)}, project.canary)
    parser = FileParser(sources, replace(options, language=options.language or project.language), progress, paradigms)
    if progress:
        progress(len(parser.rows), len(parser.rows))
    for _retry in range(_ATTEMPTS - 1):
        with suppress(ChangedMeanwhile):
            return _attempt(project, actor, sources, parser, also)
    return _attempt(project, actor, sources, parser, also)
