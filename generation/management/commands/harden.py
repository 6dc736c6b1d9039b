from django.core.management.base import CommandParser

from generation.hardening.planning import plan_hardening
from generation.management.base import VariantsCommand


class Command(VariantsCommand):
    help = "Have a model write harder variants, aimed at a probe panel's real mistakes. Episodes are left out."
    planner = plan_hardening
    planner_options = ("probe", "judge", "samples", "variants", "rounds", "limit", "target")

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("--probe", action="extend", nargs="+", required=True, metavar="NAME", help="the panel")
        parser.add_argument(
            "--judge", action="extend", nargs="+", metavar="NAME", help="without one, open items are left out"
        )
        parser.add_argument("--samples", type=int, metavar="K", help="answers from each probe model (default: 4)")
        parser.add_argument("--variants", type=int, metavar="N", help="variants in a round (default: 3)")
        parser.add_argument("--rounds", type=int, metavar="N", help="rounds at most (default: 2)")
