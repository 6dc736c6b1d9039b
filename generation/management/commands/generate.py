from typing import Any

from django.core.management.base import CommandParser

from generation.management.base import JobCommand
from generation.plans import JobPlan, JobRequest
from generation.scenarios.planning import plan_scenarios


class Command(JobCommand):
    help = "Have a model write a scenario for each paradigm, perspective and length."

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--paradigm", action="append", default=[], metavar="CODE", help="or a whole dimension; may repeat"
        )
        parser.add_argument("--per-cell", type=int, default=1, metavar="N", help="scenarios in each cell")
        parser.add_argument("--only-empty", action="store_true", help="leave out the cells that have items")

    def plan(self, job_request: JobRequest, options: dict[str, Any]) -> JobPlan:
        names = ("paradigm", "perspective", "length", "per_cell", "only_empty")
        return plan_scenarios(job_request, **{name: options[name] for name in names})
