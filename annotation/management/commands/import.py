import gc
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts.access import acting_lead, project_named
from accounts.enums import Language
from annotation.enums import BlankStory, KeyBase
from annotation.importing.files import SourceFile
from annotation.importing.importer import import_files
from annotation.importing.options import Options, clean_mapping
from sombench_core import commands

_PROBLEMS_SHOWN = 100


class Command(commands.Command):
    help = "Import items from xlsx, CSV, TSV, JSON, JSON Lines or Parquet files: all of them, or none."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("files", metavar="FILE", nargs="+", type=Path)
        parser.add_argument("--language", choices=Language.values, default="", help="which columns of a bilingual file")
        parser.add_argument("--map", action="append", default=[], metavar="FIELD=COLUMN", help="may repeat")
        parser.add_argument(
            "--key-base", choices=KeyBase.values, default="", help="a numeric key counts from 0 or 1, or is a text"
        )
        parser.add_argument(
            "--blank-story", choices=BlankStory.values, default="", help="what a table's empty story cell means"
        )
        parser.add_argument("--sheet", action="append", default=[], metavar="NAME", help="read only this; may repeat")
        parser.add_argument("--no-header", action="store_true", help="the columns are then called #1, #2 and so on")
        parser.add_argument("--encoding", default="", metavar="NAME", help="if not UTF-8, UTF-16 or GB18030")
        parser.add_argument("--batch", default="", metavar="NAME", help="default: the first file's name")
        parser.add_argument("--dry-run", action="store_true", help="check and count, and store nothing")
        parser.add_argument("--skip-invalid", action="store_true", help="import the good rows, and list the bad")
        parser.add_argument("--draft", action="store_true", help="keep the items out of review for now")
        parser.add_argument(
            "--update", action="store_true", help="a changed row with a known id becomes a new revision"
        )
        commands.add_as_flag(parser)
        commands.add_json_flag(parser)

    def handle(self, *args: Any, slug: str, files: list[Path], **flags: Any) -> None:
        # Nearly all that an import makes lives to its end, so looking for garbage often only costs time.
        gc.set_threshold(200_000)
        project = project_named(slug)
        sources = []
        for path in files:
            with path.open("rb") as file:
                sources.append(SourceFile.read(path.name, file))
        names = [each.name for each in fields(Options) if each.name != "mapping"]
        options = Options(mapping=clean_mapping(flags["map"]), **{name: flags[name] for name in names})
        report = import_files(
            project=project, actor=acting_lead(project, flags["as_user"]), sources=sources, options=options
        )
        for line in [*report.warnings, *map(str, report.problems[:_PROBLEMS_SHOWN])]:
            self.warn(line)
        if len(report.problems) > _PROBLEMS_SHOWN:
            self.warn(f"… and {len(report.problems) - _PROBLEMS_SHOWN} more.")
        summary = ", ".join(f"{count} {name}" for name, count in report.counts.items())
        if self.as_json or not report.refused:
            self.result(
                report.counts, f"{summary}. Nothing was stored (dry run)." if options.dry_run else f"{summary}."
            )
        if report.refused:
            rows_only = all(problem.line for problem in report.problems)
            raise CommandError(
                "Nothing was imported." + (" Mend these rows, or add --skip-invalid." if rows_only else "")
            )
