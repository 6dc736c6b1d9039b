"""Weekly targets and the timesheet. A lead sees the team, and anyone else sees themselves."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member, Project
from review.activity import note_action
from sombench_core.responses import tables_page
from sombench_core.tables import Table
from sombench_core.views import Form, errors_into, posted
from sombench_site.dashboard.outlook import outlook_for
from sombench_site.dashboard.targets import MAX_TARGET, Targets, deadline_of, set_targets
from sombench_site.dashboard.timesheet import method, timesheet_tables
from sombench_site.dashboard.weekly_progress import recent_weeks, weekly_progress, weeks_table
from sombench_site.dashboard.weeks import people_shown_to, this_week


def _day_field(label: Any, **options: Any) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"), **options)


def _target_field(label: Any, **options: Any) -> forms.IntegerField:
    return forms.IntegerField(
        label=label, required=False, min_value=0, max_value=MAX_TARGET, show_hidden_initial=True, **options
    )


class TargetsForm(Form):
    """Each field also sends what it showed, so that saving an old page doesn't undo another lead's changes."""

    deadline = _day_field(gettext_lazy("Deadline"), show_hidden_initial=True)
    default = _target_field(
        gettext_lazy("Items a week, for each reviewer"),
        help_text=gettext_lazy("A change holds from this week on. Earlier weeks keep their targets."),
    )

    def __init__(self, data: Any, project: Project, team: Sequence[Member]) -> None:
        targets, week, deadline = Targets(project), this_week(), deadline_of(project)
        initial = {"deadline": deadline and deadline.isoformat(), "default": targets.stated(None, week)}
        super().__init__(data, initial=initial)
        self.people = {f"person-{member.pk}": member for member in team if member.takes_seats}
        for name, member in self.people.items():
            self.fields[name] = _target_field(member.user.username, initial=targets.stated(member.pk, week))

    def changes(self) -> dict[str, Any]:
        changed = {name: self.cleaned_data[name] for name in self.changed_data}
        people = {member.user.username: changed.pop(name) for name, member in self.people.items() if name in changed}
        return {**changed, "people": people}


class DaysForm(Form):
    since = _day_field(gettext_lazy("First day"))
    until = _day_field(gettext_lazy("Last day"))


@require_http_methods(["GET", "POST"])
def targets(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD) if request.method == "POST" else member_of(request, slug)
    project, people = member.project, people_shown_to(member)
    if not member.is_lead:
        own = weeks_table(weekly_progress(project, people))
        return tables_page(request, "sombench_site/own_targets.html", [own], member=member)
    form = TargetsForm(posted(request), project, people)
    if form.is_valid():
        with errors_into(form):
            set_targets(lead=member, **form.changes())
            messages.success(request, _("Saved."))
            return redirect("targets", slug)
    progress, outlook = weekly_progress(project, people), outlook_for(project, people)
    week, (earlier_weeks, earlier) = this_week(), recent_weeks(progress)
    return tables_page(
        request,
        "sombench_site/targets.html",
        [weeks_table(progress), outlook.table()],
        status=400 if form.errors else 200,
        member=member,
        form=form,
        outlook=outlook,
        earlier_weeks=earlier_weeks,
        earlier=earlier.items(),
        this_week=[
            (row, form[f"person-{row.member.pk}"]) for row in progress if row.week == week and row.member.takes_seats
        ],
    )


@require_GET
def timesheet(request: HttpRequest, slug: str) -> HttpResponse:
    member, form = member_of(request, slug), DaysForm(request.GET)
    tables: list[Table] = []
    if form.is_valid():
        with errors_into(form):
            tables = timesheet_tables(people_shown_to(member), **form.cleaned_data)
    status = 400 if form.errors else 200
    return tables_page(
        request, "sombench_site/timesheet.html", tables, status=status, member=member, form=form, method=method()
    )


@require_POST
def typing(request: HttpRequest, slug: str) -> HttpResponse:
    """The person has just typed in the editor or a new item. The text stays in their browser."""
    note_action(member_of(request, slug, Role.EDITOR, Role.LEAD).pk, timezone.now())
    return HttpResponse(status=204)
