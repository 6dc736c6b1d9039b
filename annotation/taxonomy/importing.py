"""Making a project's taxonomy equal to a file's, all or nothing. A sign-off is never imported: a lead here gives it."""

from dataclasses import asdict, dataclass, field
from typing import Any

from django.db import transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action, Language
from accounts.models import Project, User
from annotation.models import TaxonomyNode
from annotation.taxonomy.editing import holds_shipped_text, save_node, save_revision
from annotation.taxonomy.file_format import NodeEntry, NodeError, TaxonomyFile, read_taxonomy
from annotation.taxonomy.tree import nodes_of
from sombench_core.db import lock_rows

_CHANGES = ("added", "changed", "retired", "restored")


@dataclass
class TaxonomyImportReport:
    """Lists of codes. With a problem, nothing is stored and the lists are empty."""

    dry_run: bool
    added: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    retired: list[str] = field(default_factory=list)
    restored: list[str] = field(default_factory=list)
    renamed: list[str] = field(default_factory=list)  # also in `changed`; their items may no longer fit them
    kept_model_written: list[str] = field(default_factory=list)  # although the file says otherwise
    unchanged: int = 0
    problems: list[NodeError] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def lines(self) -> list[tuple[str, list[str]]]:
        labelled = [
            (_("Added"), self.added),
            (_("Changed"), self.changed),
            (_("Retired"), self.retired),
            (_("Brought back"), self.restored),
            (_("Renamed, while items keep these codes"), self.renamed),
            (_("Still marked model-written, since they hold shipped text"), self.kept_model_written),
        ]
        return [(label, codes) for label, codes in labelled if codes]


def _is_model_written(entry: NodeEntry, node: TaxonomyNode | None) -> bool:
    before = node is not None and node.current.model_written
    return holds_shipped_text(entry.text) or (before if entry.model_written is None else entry.model_written)


def _is_renamed(entry: NodeEntry, node: TaxonomyNode) -> bool:
    return all(entry.text[each]["name"] != node.current.text[each]["name"] for each in Language.values)


def _compare(report: TaxonomyImportReport, entry: NodeEntry, node: TaxonomyNode, *, check_revision: bool) -> None:
    old = node.current
    if (entry.text, _is_model_written(entry, node)) != (old.text, old.model_written):
        report.changed.append(node.code)
        if check_revision and entry.revision is not None and entry.revision < old.number:
            message = _("This was edited after the file was exported. Export again, or choose to overwrite.")
            report.problems.append(NodeError(node.code, "revision", message))
    elif entry.retired == node.retired:
        report.unchanged += 1
    if entry.retired != node.retired:
        (report.retired if entry.retired else report.restored).append(node.code)
    if _is_renamed(entry, node):
        report.renamed.append(node.code)
        if node.retired:
            message = _("A retired node has this code under another name, and codes are never reused.")
            report.problems.append(NodeError(node.code, "code", message))


def _plan(
    file: TaxonomyFile, nodes: dict[str, TaxonomyNode], *, dry_run: bool, check_revision: bool
) -> TaxonomyImportReport:
    report = TaxonomyImportReport(dry_run)
    for code, entry in file.entries.items():
        if code in nodes:
            _compare(report, entry, nodes[code], check_revision=check_revision)
        else:
            report.added.append(code)
        if entry.model_written is False and holds_shipped_text(entry.text):
            report.kept_model_written.append(code)
    report.retired += [code for code, node in nodes.items() if code not in file.entries and not node.retired]
    return TaxonomyImportReport(dry_run, problems=report.problems) if report.problems else report


def import_taxonomy(
    *, project: Project, actor: User | None, data: bytes, dry_run: bool = False, overwrite: bool = False
) -> TaxonomyImportReport:
    file = read_taxonomy(data)
    if file.problems:
        return TaxonomyImportReport(dry_run, problems=file.problems)
    with transaction.atomic():
        lock_rows(Project, project.pk)
        nodes = {node.code: node for node in nodes_of(project, with_retired=True)}
        # Another project's revision numbers say nothing about this one's.
        report = _plan(file, nodes, dry_run=dry_run, check_revision=file.project == project.slug and not overwrite)
        counts = {name: len(getattr(report, name)) for name in _CHANGES}
        if dry_run or not any(counts.values()):
            return report
        for code in report.added:
            entry = file.entries[code]
            save_node(
                project=project, code=code, text=entry.text, model_written=_is_model_written(entry, None), actor=actor
            )
        for code in report.changed:
            entry, node = file.entries[code], nodes[code]
            save_revision(node=node, text=entry.text, model_written=_is_model_written(entry, node), actor=actor)
        retired = report.retired + [code for code in report.added if file.entries[code].retired]
        project.taxonomy.filter(code__in=retired).update(retired=True)
        project.taxonomy.filter(code__in=report.restored).update(retired=False)
        audit.record(Action.TAXONOMY_IMPORTED, actor=actor, project=project, target="", **counts)
    return report
