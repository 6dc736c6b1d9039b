"""Where a project stands."""

from collections import Counter
from functools import cached_property
from typing import NamedTuple

from django.db.models import Count, Q
from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.enums import Status
from annotation.models import Item
from annotation.turns import FEWEST_TURNS
from review.figures.funnel import funnel_from_groups, status_groups
from review.rounds.waiting import team_warning
from sombench_core.charts import ACCENT, BAD, GOOD, MUTED, WARN, Bar, bar_chart
from sombench_core.tables import Column, Table, Word
from sombench_site.dashboard.coverage import coverage_for
from sombench_site.dashboard.forecast import IN_THE_PIPELINE, forecast
from sombench_site.dashboard.progress import days_of

_PENDING = (*IN_THE_PIPELINE, Status.DRAFT)
_COLOURS = {"first_pass": GOOD, "revised": GOOD, "discarded": BAD, "needs_revision": WARN, "draft": MUTED}


class Advice(NamedTuple):
    """A sentence for the lead, with the page where they can act on it."""

    code: str
    text: str
    action: str
    url: str


class Dashboard:
    def __init__(self, lead: Member) -> None:
        self.project = lead.project
        groups = status_groups(self.project.items.all())
        self.funnel = funnel_from_groups((status, before, count) for status, before, _held, count in groups)
        self.statuses: Counter[str] = Counter()
        self.held: Counter[str] = Counter()
        for status, _before, held, count in groups:
            self.statuses[status] += count
            if held and status in _PENDING:
                self.held[status] += count
        self.moving = {status: self.statuses[status] - self.held[status] for status in IN_THE_PIPELINE}
        self.remaining = sum(self.moving.values())
        self.not_forecast = self.funnel["pending"] - self.remaining
        self.days = days_of(self.project)
        self.forecast = forecast(self.remaining, self.days)
        self.coverage = coverage_for(lead)
        self.team_warning = team_warning(self.project)
        by_scripts = sum(day.verified_by_scripts for day in self.days)
        self.marks = {"model_written": self.coverage.model_written, "verified_by_scripts": by_scripts}

    def url(self, route: str, **query: str) -> str:
        return reverse(route, args=[self.project.slug], query=query)

    @property
    def marks_in_words(self) -> list[str]:
        words = {
            "model_written": _("Model-written items: %(count)s."),
            "verified_by_scripts": _("Verified items that rest on a scripted account’s review: %(count)s."),
        }
        marks = [words[name] % {"count": count} for name, count in self.marks.items() if count]
        if self.episodes["episodes"]:
            sentence = _("Episodes: %(episodes)d, of which verified whole: %(whole)d. Each turn counts as an item.")
            marks.append(sentence % self.episodes)
        return marks

    @cached_property
    def episodes(self) -> dict[str, int]:
        """Those with a turn that isn't discarded."""
        turns = Item.objects.filter(scenario__in=self.project.scenarios.filter(is_episode=True))
        counts = turns.exclude(status=Status.DISCARDED).values_list("scenario")
        rows = counts.annotate(live=Count("pk"), verified=Count("pk", filter=Q(status=Status.VERIFIED)))
        whole = [live == verified >= FEWEST_TURNS for _scenario, live, verified in rows]
        return {"episodes": len(whole), "whole": sum(whole)}

    def funnel_table(self) -> Table:
        verified = self.url("bank", status=Status.VERIFIED)
        stages = [
            (Word("first_pass", _("Verified at first pass"), verified), self.funnel["first_pass"]),
            (Word("revised", _("Verified after revision"), verified), self.funnel["revised"]),
            *(
                (Word(status.value, status.label, self.url("bank", status=status)), self.statuses[status])
                for status in (Status.DISCARDED, *_PENDING)
            ),
        ]
        whole = self.funnel["candidates"]
        rows = [
            {"stage": stage, "items": count, "share": count / whole if whole else None, "held": self.held[stage.value]}
            for stage, count in stages
        ]
        columns = [
            Column("stage", _("Status")),
            Column("items", _("Items"), "count"),
            Column("share", _("Share of the candidates"), "share"),
            Column("held", _("On hold"), "count"),
        ]
        return Table("funnel", _("The funnel"), columns, rows, " ".join(self.marks_in_words))

    def funnel_chart(self, funnel: Table) -> str:
        bars = [
            Bar(row["stage"].label, row["items"], f"{row['items']:,}", _COLOURS.get(row["stage"].value, ACCENT))
            for row in funnel.rows
        ]
        return bar_chart(funnel.title, bars, whole=self.funnel["candidates"])
