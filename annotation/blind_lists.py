"""Episodes where no key may be shown. The first turn stands for the whole, since the later ones are part of its key."""

from collections.abc import Iterable

from django.db.models import Q, QuerySet

from annotation.enums import Status
from annotation.models import Item, Scenario

# An episode waits for this work if any of its turns does.
WAITING = (Status.IN_REVIEW, Status.IN_ADJUDICATION, Status.NEEDS_REVISION)
# Of its turns' statuses, an episode shows the one that comes last here.
_PRECEDENCE = (Status.DISCARDED, Status.VERIFIED, Status.DRAFT, *WAITING)


def _turns(project_id: int) -> QuerySet[Item]:
    """Found from the few episodes, which spares a large bank the join to every item's revision."""
    return Item.objects.filter(scenario__in=Scenario.objects.filter(project=project_id, is_episode=True))


def without_later_turns(items: QuerySet[Item], project_id: int) -> QuerySet[Item]:
    return items.exclude(pk__in=_turns(project_id).filter(current__turn__gt=1).values("pk"))


def waiting_as(status: str, project_id: int) -> Q:
    """The items with this status, and the first turn of each episode in which a later turn has it."""
    episodes = _turns(project_id).filter(status=status).values("scenario")
    firsts = Item.objects.filter(scenario__in=episodes, current__turn=1).exclude(status=Status.DISCARDED)
    return Q(status=status) | Q(pk__in=firsts.values("pk"))


def unfinished(project_id: int) -> Q:
    """The turns of each episode that isn't verified whole."""
    waiting = _turns(project_id).exclude(status__in=[Status.VERIFIED, Status.DISCARDED])
    return Q(scenario__in=waiting.values("scenario"))


def episode_statuses(scenario_ids: Iterable[str]) -> dict[str, str]:
    """By episode, the one status that stands for all its turns. It says nothing of how many they are."""
    turns = Item.objects.filter(scenario__in=list(scenario_ids), scenario__is_episode=True)
    return dict(sorted(turns.values_list("scenario", "status"), key=lambda row: _PRECEDENCE.index(row[1])))


def keyless_title(item: Item) -> str:
    """What to call an item before its key is opened."""
    return item.scenario.current.story[:80] if item.current.turn else item.current.question
