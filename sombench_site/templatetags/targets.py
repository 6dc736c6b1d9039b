"""The lines about targets and the deadline that other pages carry."""

from typing import Any

from django import template

from accounts.models import Member
from sombench_site.dashboard.outlook import Pace
from sombench_site.dashboard.summary import Dashboard
from sombench_site.dashboard.targets import deadline_of
from sombench_site.dashboard.timesheet import hours_since
from sombench_site.dashboard.weekly_progress import current_week

register = template.Library()


@register.inclusion_tag("sombench_site/own_week.html")
def own_week(member: Member) -> dict[str, Any]:
    """The person's own progress and hours this week."""
    week = current_week(member)
    return {
        "member": member,
        "week": week,
        "hours": hours_since(member, week.week),
        "deadline": deadline_of(member.project),
    }


@register.inclusion_tag("sombench_site/deadline_line.html")
def deadline_line(dashboard: Dashboard) -> dict[str, Any]:
    return {"project": dashboard.project, "pace": Pace(deadline_of(dashboard.project), dashboard.forecast)}
