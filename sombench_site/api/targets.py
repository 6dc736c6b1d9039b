from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request

from accounts.access import member_of
from accounts.enums import Role
from sombench_core.api import Input, read
from sombench_core.responses import CsvQuery, TablesShape, tables_response
from sombench_site.dashboard.outlook import outlook_for
from sombench_site.dashboard.targets import MAX_TARGET, Targets, deadline_of, set_targets
from sombench_site.dashboard.timesheet import method, timesheet_tables
from sombench_site.dashboard.weekly_progress import weekly_progress, weeks_table
from sombench_site.dashboard.weeks import people_shown_to, this_week


class TargetsInput(Input):
    deadline = serializers.DateField(required=False, allow_null=True)
    default = serializers.IntegerField(
        min_value=0, max_value=MAX_TARGET, required=False, allow_null=True, help_text="Items a week for each reviewer."
    )
    people = serializers.DictField(
        child=serializers.IntegerField(min_value=0, max_value=MAX_TARGET, allow_null=True),
        required=False,
        help_text="By name. Null puts a person back on the default, and 0 gives them no target.",
    )


class TargetsShape(TablesShape):
    deadline = serializers.DateField(allow_null=True)
    default = serializers.IntegerField(allow_null=True)
    people = serializers.DictField(child=serializers.IntegerField(), help_text="Those with a target of their own.")


class TimesheetQuery(CsvQuery):
    since = serializers.DateField(required=False, help_text="The first day, in the site's time zone.")
    until = serializers.DateField(required=False, help_text="The last day.")


class TimesheetShape(TablesShape):
    method = serializers.CharField()


@extend_schema(methods=["GET"], parameters=[CsvQuery], responses=TargetsShape)
@extend_schema(methods=["PATCH"], request=TargetsInput, responses=TargetsShape)
@api_view(["GET", "PATCH"])
def targets(request: Request, slug: str) -> HttpResponse:
    """The targets, and the table `weeks`: the caller's own, or for a lead the team's, with `outlook`.

    A lead changes them from this week on, by sending what changes.
    """
    if request.method == "PATCH":
        member = member_of(request, slug, Role.LEAD)
        set_targets(lead=member, **read(TargetsInput, request.data))
    else:
        member = member_of(request, slug)
    project, people, week = member.project, people_shown_to(member), this_week()
    tables = [weeks_table(weekly_progress(project, people))]
    if member.is_lead:
        tables.append(outlook_for(project, people).table())
    stored = Targets(project)
    own = {each.user.username: stored.stated(each.pk, week) for each in people}
    return tables_response(
        request,
        tables,
        deadline=deadline_of(project),
        default=stored.stated(None, week),
        people={name: target for name, target in own.items() if target is not None},
    )


@extend_schema(parameters=[TimesheetQuery], responses=TimesheetShape)
@api_view(["GET"])
def timesheet(request: Request, slug: str) -> HttpResponse:
    """Active hours, as the tables `totals` and `timesheet`: the caller's own, or for a lead the team's."""
    people, asked = people_shown_to(member_of(request, slug)), read(TimesheetQuery, request.query_params)
    return tables_response(request, timesheet_tables(people, asked.get("since"), asked.get("until")), method=method())
