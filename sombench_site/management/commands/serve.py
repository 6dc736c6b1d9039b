import os
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser
from django.urls import reverse

from accounts import first_admin
from jobs.supervisor import supervised
from sombench_core import commands
from sombench_core.migrating import migrate
from sombench_site.operations.cleanup import clean_up
from sombench_site.server import processes as server


class Command(commands.Command):
    help = "Bring the database up to date, and run the web server and a worker."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="default: this machine alone")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--processes", type=int, default=min(os.cpu_count() or 1, 4), metavar="N")
        parser.add_argument("--no-worker", action="store_true", help="leave jobs to `sombench worker`")

    def handle(self, *args: Any, host: str, port: int, processes: int, no_worker: bool, **options: Any) -> None:
        if processes < 1:
            raise CommandError("--processes must be at least 1.")
        listener = server.listen(host, port)
        migrate(even_if_current=True)  # also fills in any tally that is missing
        clean_up()
        address = settings.SITE_URL = server.address_of(listener, host)
        # Commands that print a link read it from here.
        (settings.HOME / "address").write_text(address)
        lines = [f"SoMBench is at {address}", *self.prepare()]

        def ready() -> None:
            self.stdout.write("\n".join(lines))
            self.stdout.flush()

        self.warn(f"Data folder: {settings.HOME}. Stop with Ctrl-C.")
        with nullcontext() if no_worker else supervised("sombench_site", "worker", "--until-stdin-closes"):
            server.run(listener, processes=processes, ready=ready)

    def prepare(self) -> list[str]:
        """Returns what else to tell whoever started it."""
        if not (secret := first_admin.new_link()):
            return []
        return [
            "Nobody can log in yet. Open this link to make the first admin. It works once:",
            f"  {settings.SITE_URL}{reverse('first-admin', args=[secret])}",
        ]
