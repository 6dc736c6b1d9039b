from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts.access import acting_lead, project_named
from accounts.models import Project
from annotation.taxonomy.file_format import export_taxonomy
from annotation.taxonomy.importing import import_taxonomy
from sombench_core import commands
from sombench_core.private_files import write_output


class Command(commands.Command):
    help = "Export or import a project's whole taxonomy, as JSON."

    def add_arguments(self, parser: CommandParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        export = self.subcommand(actions, "export", "write the taxonomy")
        export.add_argument("slug", metavar="SLUG")
        export.add_argument("--out", metavar="FILE", type=Path, help="default: standard output")
        load = self.subcommand(actions, "import", "make the taxonomy equal to a file's; what the file lacks is retired")
        load.add_argument("slug", metavar="SLUG")
        load.add_argument("file", metavar="FILE", type=Path)
        load.add_argument("--dry-run", action="store_true", help="say what would change, and store nothing")
        load.add_argument("--overwrite", action="store_true", help="also replace nodes edited since the export")
        commands.add_as_flag(load)

    def handle(self, *args: Any, action: str, slug: str, **options: Any) -> None:
        project = project_named(slug)
        if action == "export":
            self._export(project, options["out"])
        else:
            self._import(project, options["file"], options["as_user"], options["dry_run"], options["overwrite"])

    def _export(self, project: Project, out: Path | None) -> None:
        text = export_taxonomy(project)
        if out is None:
            self.stdout.write(text)
            return
        write_output(out, [text.encode()])
        count = project.taxonomy.count()
        self.result({"nodes": count, "file": str(out)}, f"{count} nodes written to {out}.")

    def _import(self, project: Project, path: Path, as_user: str | None, dry_run: bool, overwrite: bool) -> None:
        actor = acting_lead(project, as_user)
        with path.open("rb") as file:
            report = import_taxonomy(project=project, actor=actor, file=file, dry_run=dry_run, overwrite=overwrite)
        if report.problems:
            if self.as_json:
                self.result(asdict(report), "")
            raise CommandError("\n".join([f"Nothing was imported from {path}.", *map(str, report.problems)]))
        lines = ["A dry run: nothing was stored."] if dry_run else []
        lines += [f"{label} ({len(codes)}): {', '.join(codes)}" for label, codes in report.lines()]
        self.result(asdict(report), "\n".join([*lines, f"Unchanged: {report.unchanged}"]))
