from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from accounts.access import acting_lead, project_named
from annotation.listing import export_lines
from sombench_core import commands


class Command(commands.Command):
    help = "Write the working bank as item records, keys included."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument("--format", choices=["jsonl"], default="jsonl")
        parser.add_argument("--out", metavar="FILE", type=Path, help="default: standard output")
        commands.add_as_flag(parser)
        commands.add_json_flag(parser)

    def handle(self, *args: Any, slug: str, out: Path | None, as_user: str | None, **options: Any) -> None:
        project = project_named(slug)
        lines = export_lines(project=project, viewer=acting_lead(project, as_user))
        if out is None:
            if self.as_json:
                raise CommandError("--json needs --out: without it, standard output holds the items.")
            for line in lines:
                self.stdout.write(line)
            return
        count = 0
        with out.open("w", encoding="utf-8", newline="\n") as file:
            for line in lines:
                file.write(line)
                count += 1
        self.result({"items": count, "file": str(out)}, f"{count} items written to {out}.")
