from django.core.management.base import CommandParser

from generation.management.base import VariantsCommand
from generation.prompts import REWRITE_KINDS
from generation.rewrites.planning import plan_rewrites


class Command(VariantsCommand):
    help = "Have a model rewrite scenarios, changing one thing at a time. Only `surface` takes episodes."
    planner = plan_rewrites
    planner_options = ("kind", "limit", "target", "retry_declined")

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument(
            "--kind", action="extend", nargs="+", choices=REWRITE_KINDS, required=True, help="one or more"
        )
        parser.add_argument("--retry-declined", action="store_true", help="ask again for what a writer has declined")
