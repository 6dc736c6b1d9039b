"""Who may reach which items."""

from django.db.models import Exists, OuterRef, QuerySet
from django.http import HttpRequest

from accounts.access import member_by_project_id
from accounts.enums import Role
from accounts.models import Member
from annotation.enums import Status
from annotation.models import Item, Scenario
from sombench_core.errors import get_or_404

LEAD_OR_EDITOR = (Role.LEAD, Role.EDITOR)


def visible_items(member: Member) -> QuerySet[Item]:
    items = Item.objects.filter(project=member.project)
    return items if member.is_lead else items.filter(status=Status.NEEDS_REVISION)


def find_item(request: HttpRequest, item_id: str, *roles: str) -> tuple[Member, Item]:
    """Checks only the role. The caller must ask `may_open` before it shows the item to an editor."""
    item = get_or_404(Item.objects.select_related("current__paradigm", "scenario__current", "batch"), pk=item_id)
    return member_by_project_id(request, item.project_id, *roles), item


def find_scenario(member: Member, scenario_id: str) -> Scenario:
    return get_or_404(member.project.scenarios.select_related("current"), pk=scenario_id)


def find_any_scenario(request: HttpRequest, scenario_id: str, *roles: str) -> tuple[Member, Scenario]:
    """In whichever project it lies. One whose items are all set aside as catches is no longer in the bank."""
    in_bank = Scenario.objects.filter(Exists(Item.objects.filter(scenario=OuterRef("pk"))))
    scenario = get_or_404(in_bank.select_related("current"), pk=scenario_id)
    return member_by_project_id(request, scenario.project_id, *roles), scenario


def may_edit(member: Member, item: Item) -> bool:
    """An editor gets a whole episode if a turn needs revision, since the turns rest on each other."""
    to_repair = Item.objects.filter(scenario=item.scenario_id, scenario__is_episode=True, status=Status.NEEDS_REVISION)
    return may_open(member, item) or (item.status != Status.DISCARDED and to_repair.exists())


def may_open(member: Member, item: Item) -> bool:
    return member.is_lead or item.status == Status.NEEDS_REVISION
