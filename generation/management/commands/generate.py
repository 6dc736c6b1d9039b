from django.core.management.base import CommandParser

from generation.management.base import JobCommand
from generation.scenarios.planning import plan_scenarios


class Command(JobCommand):
    help = "Have a model write a scenario for each paradigm, perspective and length, or an episode for each paradigm."
    planner = plan_scenarios
    planner_options = ("paradigm", "perspective", "length", "per_cell", "only_empty", "episodes", "turns")

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--paradigm", action="append", default=[], metavar="CODE", help="or a whole dimension; may repeat"
        )
        parser.add_argument("--per-cell", type=int, default=1, metavar="N", help="scenarios in each cell")
        parser.add_argument("--only-empty", action="store_true", help="leave out the cells that have items")
        parser.add_argument("--episodes", action="store_true", help="write episodes; a cell is then a paradigm")
        parser.add_argument("--turns", type=int, metavar="N", help="in each episode, 3 to 12 (default: 4 to 6)")
