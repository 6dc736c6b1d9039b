from typing import Any

from django.conf import settings
from django.core.management.base import CommandError, CommandParser

from accounts.access import acting_lead, project_named
from annotation.enums import ItemType, Length, Perspective, Status, Variant, Via
from annotation.filters import FLAG_CHOICES, ItemFilter, Structure
from generation.plans import MAX_SEED
from generation.screening.planning import ScreeningPlan, plan_screening
from generation.screening.results import count_screened, flagged_items
from jobs import foreground
from sombench_core import commands
from sombench_core.large_numbers import count_argument

_FILTERS = {"status": Status, "type": ItemType, "perspective": Perspective, "length": Length, "variant": Variant}


def _summary(plan: ScreeningPlan) -> str:
    counts = plan.counts
    cost = "a screener has no prices" if counts["cost"] is None else f"{counts['cost']:.4f}"
    calls = "{scenarios} scenarios, {items} items: {calls} calls, {most_calls} at most.".format(**counts)
    return f"{calls} Roughly {counts['tokens']:,} tokens. Cost: {cost}."


class Command(commands.Command):
    help = "Have other models solve items and look for their defects. What they find becomes flags."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        parser.add_argument(
            "--screener", action="extend", nargs="+", required=True, metavar="NAME", help="the endpoints that screen"
        )
        for name, choices in _FILTERS.items():
            parser.add_argument(f"--{name}", choices=choices.values)
        parser.add_argument("--structure", choices=Structure.values)
        parser.add_argument("--flag", choices=FLAG_CHOICES, help="items with such an open flag")
        parser.add_argument("--paradigm", metavar="CODE", help="a paradigm, sub-dimension or dimension")
        parser.add_argument("--batch", action="append", metavar="NAME", help="may repeat")
        parser.add_argument("--without-batch", action="append", metavar="NAME", help="may repeat")
        parser.add_argument("--search", dest="q", metavar="TEXT", help="words, or an item's or scenario's id")
        parser.add_argument("--limit", type=count_argument, metavar="N", help="at most this many items")
        parser.add_argument("--again", action="store_true", help="also items that a screener has read as they are")
        parser.add_argument("--seed", type=int, metavar="N")
        parser.add_argument("--token-budget", type=count_argument, metavar="N", help="pause after this many tokens")
        parser.add_argument("--dry-run", action="store_true", help="count, show a sample prompt, and call nothing")
        commands.add_as_flag(parser)
        commands.add_json_flag(parser)

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        if not 0 <= (options["seed"] or 0) <= MAX_SEED:
            raise CommandError(f"--seed must be from 0 to {MAX_SEED}.")
        if options["token_budget"] is not None and options["token_budget"] < 1:
            raise CommandError("--token-budget must be at least 1.")
        project = project_named(slug)
        plan = plan_screening(
            project=project,
            actor=acting_lead(project, options["as_user"]),
            wanted=ItemFilter.clean(project, options),
            **{name: options[name] for name in ("screener", "limit", "again", "seed", "token_budget")},
        )
        for warning in plan.warnings:
            self.warn(warning)
        if options["dry_run"]:
            sample = "" if self.as_json else plan.sample_prompt(Via.EXPORT)
            return self.result(plan.counts, f"{_summary(plan)}\n\n{sample}".strip())
        self.warn(_summary(plan))
        job = plan.start(wake=False)
        worked = foreground.work_to_the_end(self, job)
        self.warn(f"Read the findings at {settings.SITE_URL}/jobs/{job.pk}/results")
        # That none or all are flagged would tell of each item.
        flagged = {} if plan.takes_seats else {"flagged": flagged_items(job).count()}
        foreground.report(self, worked, items=count_screened(job), **flagged)
