"""Making a project's taxonomy equal to a file's, all or nothing. A sign-off is never imported: a lead here gives it."""

from dataclasses import dataclass, field
from typing import IO

from django.db import transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action, Language
from accounts.models import Project, User
from annotation.models import TaxonomyNode
from annotation.taxonomy.editing import holds_shipped_text, save_revision
from annotation.taxonomy.file_format import NodeEntry, NodeError, read_taxonomy
from annotation.taxonomy.tree import nodes_of
from sombench_core.db import lock_rows
from sombench_core.ids import new_id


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
    if all(entry.text[language]["name"] != old.text[language]["name"] for language in Language.values):
        report.renamed.append(node.code)
        if node.retired:
            message = _("A retired node has this code under another name, and codes are never reused.")
            report.problems.append(NodeError(node.code, "code", message))


def import_taxonomy(
    *, project: Project, actor: User | None, file: IO[bytes], dry_run: bool = False, overwrite: bool = False
) -> TaxonomyImportReport:
    exported_from, entries, problems = read_taxonomy(file)
    if problems:
        return TaxonomyImportReport(dry_run, problems=problems)
    # Another project's revision numbers say nothing about this one's.
    check_revision = exported_from == project.slug and not overwrite
    report = TaxonomyImportReport(dry_run)
    with transaction.atomic():
        lock_rows(Project, project.pk)
        nodes = {node.code: node for node in nodes_of(project, with_retired=True)}
        for code, entry in entries.items():
            if code in nodes:
                _compare(report, entry, nodes[code], check_revision=check_revision)
            else:
                report.added.append(code)
            if entry.model_written is False and holds_shipped_text(entry.text):
                report.kept_model_written.append(code)
        if report.problems:
            return TaxonomyImportReport(dry_run, problems=report.problems)
        report.retired += [code for code, node in nodes.items() if code not in entries and not node.retired]
        counts = {name: len(getattr(report, name)) for name in ("added", "changed", "retired", "restored")}
        if dry_run or not any(counts.values()):
            return report
        for code in report.added + report.changed:
            entry = entries[code]
            node = nodes.get(code) or TaxonomyNode(id=new_id("tx"), project=project, code=code, retired=entry.retired)
            save_revision(node, text=entry.text, model_written=_is_model_written(entry, nodes.get(code)), actor=actor)
        project.taxonomy.filter(code__in=report.retired).update(retired=True)
        project.taxonomy.filter(code__in=report.restored).update(retired=False)
        audit.record(Action.TAXONOMY_IMPORTED, actor=actor, project=project, target="", **counts)
    return report
