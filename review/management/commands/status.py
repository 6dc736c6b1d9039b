from typing import Any

from django.core.management.base import CommandParser

from accounts.access import project_named
from annotation.enums import ANY_FLAG, Status
from annotation.filters import ItemFilter
from review.figures.funnel import funnel_of, model_and_script_counts
from review.rounds.waiting import team_warning
from sombench_core import commands


class Command(commands.Command):
    help = "Show a project's funnel: candidates, verified, discarded and pending."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("slug", metavar="SLUG")
        commands.add_json_flag(parser)

    def handle(self, *args: Any, slug: str, **options: Any) -> None:
        project = project_named(slug)
        funnel = funnel_of(project.items.all())
        marks = model_and_script_counts(project.items.all())
        self.result(funnel, "\n".join(f"{name:<12}{count:>7}" for name, count in funnel.items()))
        if marks["model_written"]:
            self.warn(f"Model-written candidates: {marks['model_written']}.")
        if marks["verified_by_scripts"]:
            self.warn(f"Verified items that rest on a scripted account's review: {marks['verified_by_scripts']}.")
        if (flagged := ItemFilter(flag=ANY_FLAG).apply(project.items.all())).exists():
            verified = flagged.filter(status=Status.VERIFIED).count()
            self.warn(f"Items with an open flag: {flagged.count()}, of which verified: {verified}.")
        if funnel["pending"] and (warning := team_warning(project)):
            self.warn(warning)
