from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser

from sombench_core import commands
from sombench_site.operations.backups.backup import save


class Command(commands.Command):
    help = "Write the whole site, with its keys and releases, to one secret file. The site may be running."
    needs_database = False  # people take a backup before an upgrade, so this must not start one

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        commands.add_json_flag(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest, damaged, set_aside = save(file)
        if set_aside:
            self.warn(f"The earlier {file} holds work that this restored site doesn't. It is kept as {set_aside}.")
        for name in damaged:
            self.warn(f"The stored copy of release {name} is damaged, and so it is in this backup. Keep older ones.")
        if (settings.HOME / ".env").exists():
            self.warn("The backup leaves out .env, with your settings and the API keys that are in it.")
        self.result(
            {"file": str(file), "bytes": file.stat().st_size, **manifest.facts(), "damaged_releases": damaged},
            f"Wrote {file}: {manifest.summary}.\n"
            "It holds every answer, the site's keys and any stored API keys. Keep it secret.",
        )
