import threading
from argparse import SUPPRESS
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from jobs.shutdown import told_to_end
from jobs.supervisor import when_stdin_closes
from jobs.worker_pool import Crew
from sombench_core import commands
from sombench_site.operations.cleanup import keep_sweeping


class Command(commands.Command):
    help = "Work the jobs that are started in the browser or through the API."

    def add_arguments(self, parser: CommandParser) -> None:
        # How `serve` runs it.
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, until_stdin_closes: bool, **options: Any) -> None:
        from sombench_site import celery  # slow to import, and `sombench --help` loads every command

        crew, orphaned = Crew(), threading.Event()
        connection.close()
        with told_to_end() as told:
            if until_stdin_closes:
                when_stdin_closes(orphaned)
            else:
                self.warn(f"A worker is running. Data folder: {settings.HOME}. Stop with Ctrl-C.")
            crew.start()
            # Not in this thread, so that a broker that is down or silent holds up neither the work nor the ending.
            threading.Thread(target=celery.listen, args=[crew.wake], name="celery", daemon=True).start()
            threading.Thread(target=keep_sweeping, name="sweeper", daemon=True).start()
            while not told.once.is_set() and not orphaned.wait(0.2):
                pass
            crew.stop(told.twice, warn=self.warn)
