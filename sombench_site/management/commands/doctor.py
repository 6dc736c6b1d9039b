from typing import Any

from django.core.management.base import CommandError, CommandParser

from sombench_core import commands
from sombench_site.operations.doctor import HealthCheck, run_checks


def _lines(check: HealthCheck) -> str:
    advice = f"\n{'':<9}{check.advice}" if check.advice else ""
    return f"{check.status:<9}{check.name}: {check.detail}{advice}"


class Command(commands.Command):
    help = "Check the data folder, database, migrations, broker, worker, releases and endpoints."
    needs_database = False  # it reports what the others would migrate

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--call-endpoints", action="store_true", help="make one small, paid call to each model")
        commands.add_json_flag(parser)

    def handle(self, *args: Any, call_endpoints: bool, **options: Any) -> None:
        checks = list(run_checks(call_endpoints=call_endpoints))
        faults = [check.name for check in checks if check.status == "fault"]
        self.result({"ok": not faults, "checks": [each._asdict() for each in checks]}, "\n".join(map(_lines, checks)))
        if faults:
            raise CommandError(f"At fault: {', '.join(faults)}.")
