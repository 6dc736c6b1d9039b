"""Scenarios as rows of a list: those that have an item which a filter matches."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from django.db.models import Count, Max, Min, OuterRef, Q, QuerySet, Subquery

from accounts.models import Member
from annotation.blind_lists import episode_statuses
from annotation.enums import ANY_FLAG, Status, Via
from annotation.episodes import NOT_A_LATER_TURN
from annotation.filters import ItemFilter
from annotation.flags.withholding import withheld_items
from annotation.keys import reveal_matches
from annotation.models import Item, Scenario
from annotation.records import Record


def scenarios_of(items: QuerySet[Item]) -> QuerySet[Scenario]:
    """In the order of creation. Each has the `position` of its first item."""
    first = Item.objects.filter(scenario=OuterRef("pk")).order_by("position").values("position")[:1]
    scenarios = Scenario.objects.filter(pk__in=items.order_by().values("scenario")).select_related("current")
    return scenarios.annotate(position=Subquery(first)).order_by("position")


def status_counts(scenario_ids: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each scenario, how many of its items have each status, in the order of the work."""
    items = Item.objects.filter(scenario__in=scenario_ids)
    rows = items.values_list("scenario", "status").annotate(Count("pk"))
    found: dict[str, dict[str, int]] = {pk: {} for pk in scenario_ids}
    for scenario_id, status, count in sorted(rows, key=lambda row: Status.values.index(row[1])):
        found[scenario_id][status] = count
    return found


def count_flagged(member: Member, items: QuerySet[Item]) -> Counter[str]:
    """By scenario id. The caller has recorded a sight of the items."""
    flagged = ItemFilter(flag=ANY_FLAG).apply(items).exclude(pk__in=withheld_items(member))
    return Counter(flagged.values_list("scenario", flat=True))


def _keyed_parts(member: Member, scenarios: Sequence[Scenario], items: QuerySet[Item], via: Via) -> list[Record]:
    reveal_matches(viewer=member.user, items=items, via=via)
    flagged, paradigms = count_flagged(member, items), defaultdict(set)
    for scenario_id, code in items.filter(current__paradigm__isnull=False).values_list(
        "scenario", "current__paradigm__code"
    ):
        paradigms[scenario_id].add(code)
    return [
        {
            "variant": each.variant,
            "family_id": each.family_id,
            "paradigms": sorted(paradigms[each.pk]),
            "flagged": flagged[each.pk],
        }
        for each in scenarios
    ]


def scenario_rows(
    *, member: Member, scenarios: Sequence[Scenario], matching: QuerySet[Item], keys: bool, via: Via
) -> list[Record]:
    """`scenarios` come from `scenarios_of(matching)`. The counts are of all their items, but for `matching`.

    Without keys, an episode counts as one item, with the status of the whole.
    """
    ids = [each.pk for each in scenarios]
    items = Item.objects.filter(Q() if keys else NOT_A_LATER_TURN, scenario__in=ids)
    statuses = status_counts(ids)
    if not keys:
        statuses |= {pk: {status: 1} for pk, status in episode_statuses(ids).items()}
    matched = Counter(matching.filter(scenario__in=ids).order_by().values_list("scenario", flat=True))
    held = Counter(items.filter(held=True).values_list("scenario", flat=True))
    ranges = items.order_by().values("scenario").annotate(lowest=Min("priority"), highest=Max("priority"))
    priorities = {each["scenario"]: each for each in ranges}
    positions = [each.position for each in scenarios]  # type: ignore[attr-defined]
    firsts = items.filter(Q(position__in=positions, current__turn=None) | Q(current__turn=1)).order_by("position")
    opening = {pk: rest for pk, *rest in firsts.values_list("scenario", "current__question", "batch__name")}
    rows = [
        {
            "id": each.pk,
            "story": each.current.story,
            "first_question": opening[each.pk][0],
            "is_episode": each.is_episode,
            "language": each.current.language,
            "perspective": each.current.perspective or None,
            "length": each.current.length or None,
            "batch": opening[each.pk][1],
            "items": sum(statuses[each.pk].values()),
            "matching": matched[each.pk],
            "held": held[each.pk],
            "lowest_priority": priorities[each.pk]["lowest"],
            "highest_priority": priorities[each.pk]["highest"],
            "statuses": statuses[each.pk],
        }
        for each in scenarios
    ]
    if not keys:
        return rows
    return [row | keyed for row, keyed in zip(rows, _keyed_parts(member, scenarios, items, via), strict=True)]
