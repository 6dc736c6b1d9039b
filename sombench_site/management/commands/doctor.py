from typing import Any

from django.core.management.base import CommandError, CommandParser

from sombench_core import commands
from sombench_site.operations.doctor import HealthCheck, run_checks


def _lines(name: str, check: HealthCheck) -> str:
    advice = f"\n{'':<9}{check.advice}" if check.advice else ""
    return f"{check.status:<9}{name}: {check.detail}{advice}"


class Command(commands.Command):
    help = "Check the data folder, database, migrations, broker, worker, releases and endpoints."
    needs_database = False  # it reports what the others would migrate

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--call-endpoints", action="store_true", help="make one small, paid call to each model")
        commands.add_json_flag(parser)

    def handle(self, *args: Any, call_endpoints: bool, **options: Any) -> None:
        checks = run_checks(call_endpoints=call_endpoints)
        faults = [name for name, check in checks.items() if check.status == "fault"]
        self.result(
            {"ok": not faults, "checks": [{"name": name, **check._asdict()} for name, check in checks.items()]},
            "\n".join(_lines(name, check) for name, check in checks.items()),
        )
        if faults:
            raise CommandError(f"At fault: {', '.join(faults)}.")
