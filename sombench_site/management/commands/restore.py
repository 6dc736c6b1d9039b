from pathlib import Path
from typing import Any

from django.core.management.base import CommandParser

from jobs.enums import JobState
from jobs.models import Job
from releases.models import Release
from sombench_core import commands
from sombench_site.operations.backups.restore import restore
from sombench_site.operations.backups.stored_releases import damaged_releases


class Command(commands.Command):
    help = "Fill a site that has no users or projects from a backup, all or nothing."
    needs_database = False  # it makes the tables itself

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", type=Path)
        commands.add_json_flag(parser)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        manifest = restore(file)
        damaged = damaged_releases(Release.objects.select_related("project"))
        if manifest.is_empty:
            self.warn("This backup has no users or projects. It may be of the wrong data folder: try an older one.")
        for name in damaged:
            self.warn(f"Release {name} is damaged in this backup. Take its folder from an older one.")
        if running := Job.objects.filter(state=JobState.RUNNING).count():
            self.warn(f"Jobs that were running, and go on calling models once a worker runs: {running}.")
        self.warn("If a server or a worker is running here, start it again: the site's keys have changed.")
        self.result(
            {**manifest.facts(), "damaged_releases": damaged},
            f"Restored the site as it was on {manifest.created_at:%Y-%m-%d at %H:%M %Z}: {manifest.summary}.",
        )
