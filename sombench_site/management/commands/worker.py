import threading
from argparse import SUPPRESS
from typing import Any

from django.conf import settings
from django.core.management.base import CommandParser
from django.db import connection

from jobs.shutdown import catch_stop_signals
from jobs.supervisor import when_stdin_closes
from jobs.worker_pool import WorkerPool
from sombench_core import commands
from sombench_site.operations.cleanup import clean_up_regularly


class Command(commands.Command):
    help = "Work the jobs that are started in the browser or through the API."

    def add_arguments(self, parser: CommandParser) -> None:
        # How `serve` runs it.
        parser.add_argument("--until-stdin-closes", action="store_true", help=SUPPRESS)

    def handle(self, *args: Any, until_stdin_closes: bool, **options: Any) -> None:
        from sombench_site import celery  # slow to import, and `sombench --help` loads every command

        pool, orphaned = WorkerPool(), threading.Event()
        connection.close()
        with catch_stop_signals() as stop_signals:
            if until_stdin_closes:
                when_stdin_closes(orphaned)
            else:
                self.warn(f"A worker is running. Data folder: {settings.HOME}. Stop with Ctrl-C.")
            pool.start()
            # Not in this thread, so that a broker that is down or silent holds up neither the work nor the ending.
            threading.Thread(target=celery.listen, args=[pool.wake], name="celery", daemon=True).start()
            threading.Thread(target=clean_up_regularly, name="cleanup", daemon=True).start()
            while not stop_signals.once.is_set() and not orphaned.wait(0.2):
                pass
            pool.stop(stop_signals.twice, warn=self.warn)
