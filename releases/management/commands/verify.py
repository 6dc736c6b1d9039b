from pathlib import Path
from typing import Any

from django.core.management.base import CommandError, CommandParser

from releases.verify import verify
from sombench_core import commands

_SHOWN = 50


class Command(commands.Command):
    help = "Check a release's folder or zip, with no database or network."
    needs_database = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("path", metavar="DIR", type=Path)
        parser.add_argument("--digest", default="", help="the digest that it must have, as published")
        commands.add_json_flag(parser)

    def handle(self, *args: Any, path: Path, digest: str, **options: Any) -> None:
        finding = verify(path, digest=digest)
        result = {"ok": not finding.differences, "digest": finding.digest, "differences": finding.differences}
        if finding.differences:
            if self.as_json:
                self.result(result, "")
            more = [f"… and {len(finding.differences) - _SHOWN} more."] if len(finding.differences) > _SHOWN else []
            raise CommandError(
                "\n".join(["This is not a whole, unchanged release.", *finding.differences[:_SHOWN], *more])
            )
        items, reviews = finding.manifest["counts"]["items"], finding.manifest["reviews"]
        self.result(
            result | {"items": items},
            f"OK: {items} items, on {reviews['total']} reviews "
            f"({reviews['exposed']} exposed, {reviews['scripted']} scripted).\n"
            f"Digest: {finding.digest}",
        )
