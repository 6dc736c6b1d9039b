import sys
from argparse import BooleanOptionalAction
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts.access import acting_lead, project_named
from annotation.exporting import CONTENT_TYPES, Export
from annotation.filters import CHOICES, FLAG_CHOICES, ItemFilter
from sombench_core import commands
from sombench_core.private_files import write_output


class Command(commands.Command):
    help = "Write the working bank, or the items that match the filters, as item records, keys included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--format", choices=list(CONTENT_TYPES), default="jsonl")
        parser.add_argument("--out", metavar="FILE", type=Path, help="default: standard output")
        for name, choices in CHOICES.items():
            parser.add_argument(f"--{name}", choices=choices.values)
        parser.add_argument("--paradigm", metavar="CODE", help="a paradigm, sub-dimension or dimension")
        parser.add_argument("--flag", choices=FLAG_CHOICES, metavar="KIND", help="with an open flag of a kind, or any")
        parser.add_argument("--batch", action="append", metavar="NAME", help="may repeat")
        parser.add_argument("--without-batch", action="append", metavar="NAME", help="may repeat")
        parser.add_argument("--search", "--q", dest="q", metavar="TEXT", help="words, or an item's or scenario's id")
        parser.add_argument("--held", action=BooleanOptionalAction, help="only items on hold, or only the others")
        commands.add_as_flag(parser)
        commands.add_json_flag(parser)

    def handle(self, *args: Any, slug: str, out: Path | None, as_user: str | None, **options: Any) -> None:
        project = project_named(slug)
        file_format = options["format"]
        if out is None and self.as_json:
            raise CommandError("--json needs --out: without it, standard output holds the items.")
        if out is None and file_format == "xlsx" and sys.stdout.isatty():
            raise CommandError("A workbook can't be shown in a terminal. Name a file with --out.")
        export = Export(
            project=project, viewer=acting_lead(project, as_user), wanted=ItemFilter.clean(project, options)
        )
        if export.other_turns:
            self.warn(
                f"Episodes are exported whole, which adds turns that the filter doesn't match: {export.other_turns}."
            )
        pieces = export.pieces(file_format)
        if out is not None:
            write_output(out, pieces)
            self.result({"items": export.count, "file": str(out)}, f"{export.count} items written to {out}.")
        elif file_format == "jsonl":
            for piece in pieces:
                self.stdout.write(piece.decode())
        else:
            sys.stdout.buffer.writelines(pieces)
