"""Planning draft repairs: of one item, or of each scenario that has an item which is flagged or needs revision."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import Count, Exists, Min, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.filters import ItemFilter, check_filter
from annotation.flags.raising import open_flags
from annotation.flags.withholding import withheld_items
from annotation.models import Exposure, Item
from generation import prompts
from generation.enums import Fate
from generation.models import Candidate
from generation.parent_items import checked_limit, paradigm_revision_of
from generation.plans import JobPlan, JobRequest
from generation.repairs import scenarios, working
from generation.repairs.problems import in_need
from generation.writing.seeds import derive_seed
from review.parent_fixes import stale_parents
from review.repair import MOST_ITEMS
from sombench_core.db import chunks
from sombench_core.errors import Conflict, Invalid


def _known_to_be_in_need(job_request: JobRequest, items: QuerySet[Item]) -> QuerySet[Item]:
    """Whether an item is planned would tell someone who takes seats that it has a flag, which is part of its key."""
    if job_request.takes_seats:
        seen = Exposure.objects.filter(user=job_request.actor, revision=OuterRef("current"))
        withheld = withheld_items(job_request.project.members.get(user=job_request.actor))
        items = items.filter(Q(status=Status.NEEDS_REVISION) | Exists(seen)).exclude(pk__in=withheld)
    return in_need(items)


def _flag_ids(item_ids: Sequence[str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for item_id, flag_id in open_flags().filter(item__in=item_ids).order_by("pk").values_list("item", "pk"):
        found[item_id].append(flag_id)
    return found


def _problems(items: Sequence[Item], flag_ids: dict[str, list[str]]) -> dict[str, Any]:
    return {
        "paradigm_revision": paradigm_revision_of(items[0]),
        "flags": [pk for item in items for pk in flag_ids.get(item.pk, [])],
        "to_revise": [item.pk for item in items if item.status == Status.NEEDS_REVISION],
    }


def plan_draft_repair(job_request: JobRequest, *, item: Item) -> JobPlan:
    if not _known_to_be_in_need(job_request, Item.objects.filter(pk=item.pk)).exists():
        raise Conflict(_("Only an item that needs revision or is flagged can get a draft repair."))
    if item.scenario.is_episode:
        # What is wrong with a turn may have to be mended in an earlier one.
        return plan_scenario_repairs(job_request, wanted=ItemFilter(), items=[item.pk])
    prompt = prompts.versions_of(job_request.project, "repair")[0]
    payload = {"revisions": [item.current_id], "prompt": prompt.pk, "seed": job_request.seed}
    return JobPlan(
        job_request=job_request,
        kind="repair",
        handler="generation.repairs.write_repair",
        units=[(item.pk, payload | _problems([item], _flag_ids([item.pk])))],
        items=1,
        prompts=[prompt],
        sample_values=working.prompt_values,
        width=1,
        adds_items=False,
    )


def _chosen(job_request: JobRequest, wanted: ItemFilter, item_ids: Sequence[str]) -> QuerySet[Item]:
    keys = not job_request.takes_seats
    check_filter(wanted, keys=keys)
    items = job_request.project.items.all()
    if item_ids:
        items = items.filter(pk__in=item_ids)
        if items.count() != len(set(item_ids)):
            raise Invalid({"items": _("One of these isn't an item of this project.")})
    return _known_to_be_in_need(job_request, wanted.apply(items, search_keys=keys))


def _scenario_payloads(scenario_ids: Sequence[str]) -> dict[str, dict[str, Any]]:
    live = Item.objects.filter(scenario__in=scenario_ids).exclude(status=Status.DISCARDED)
    items = list(live.select_related("current__paradigm").order_by("position"))
    flag_ids: dict[str, list[str]] = {}
    stale: dict[str, tuple[str, str]] = {}
    for chunk in chunks([item.pk for item in items]):
        flag_ids |= _flag_ids(chunk)
        stale |= stale_parents(chunk)
    at_issue = {item.pk for item in items if item.pk in flag_ids or item.status == Status.NEEDS_REVISION}
    grouped = defaultdict(list)
    # The draft opens on its first item, so that is one with a problem. Turns keep their order.
    for item in sorted(items, key=lambda item: item.current.turn or item.pk not in at_issue):
        grouped[item.scenario_id].append(item)
    payloads = {}
    for pk in filter(grouped.get, scenario_ids):
        own = grouped[pk]
        parents = {item.pk: list(stale[item.pk]) for item in own if item.pk in stale}
        payloads[pk] = _problems(own, flag_ids) | {
            "revisions": [item.current_id for item in own] + [each for pair in parents.values() for each in pair],
            "size": len(own),
            "parents": parents,
            "at_issue": [item.pk for item in own if item.pk in at_issue],
        }
    return payloads


def _count_drafted(job_request: JobRequest, payloads: dict[str, dict[str, Any]]) -> int:
    drafts = Candidate.objects.filter(unit__job__project=job_request.project, fate=Fate.DRAFT_REPAIR)
    units = drafts.values_list("unit__label", "unit__payload")
    return len({pk for pk, old in units if pk in payloads and old["revisions"] == payloads[pk]["revisions"]})


def plan_scenario_repairs(
    job_request: JobRequest, *, wanted: ItemFilter, items: Sequence[str] = (), limit: int | None = None
) -> JobPlan:
    chosen = _chosen(job_request, wanted, items)
    live = Item.objects.filter(scenario__in=chosen.values("scenario")).exclude(status=Status.DISCARDED)
    sizes = dict(live.values_list("scenario").annotate(size=Count("pk")).alias(first=Min("position")).order_by("first"))
    fitting = [pk for pk, size in sizes.items() if size <= MOST_ITEMS]
    payloads: dict[str, dict[str, Any]] = {}
    for chunk in chunks(fitting[: checked_limit(limit)]):
        payloads |= _scenario_payloads(chunk)
    warnings = []
    if len(fitting) < len(sizes):
        message = _("Scenarios left out, because they have over %(limit)d items: %(count)d.")
        warnings.append(message % {"limit": MOST_ITEMS, "count": len(sizes) - len(fitting)})
    if drafted := _count_drafted(job_request, payloads):
        message = _("Scenarios that already have a draft, in an earlier job’s results: %(count)d. Each gets another.")
        warnings.append(message % {"count": drafted})
    if not sizes:
        warnings.append(_("Only an item that needs revision or is flagged can get a draft repair."))
    episodes = set(live.filter(scenario__is_episode=True).values_list("scenario", flat=True))
    names = {pk: "episode_repair" if pk in episodes else "scenario_repair" for pk in payloads}
    versions = {name: prompts.versions_of(job_request.project, name)[0] for name in sorted(set(names.values()))}
    return JobPlan(
        job_request=job_request,
        kind="repair",
        handler="generation.repairs.write_scenario_repair",
        units=[
            (pk, payload | {"prompt": versions[names[pk]].pk, "seed": derive_seed(job_request.seed, number)})
            for number, (pk, payload) in enumerate(payloads.items())
        ],
        items=sum(payload["size"] for payload in payloads.values()),
        prompts=list(versions.values()),
        sample_values=scenarios.prompt_values,
        width=2 * job_request.endpoint.concurrency,
        warnings=warnings,
        adds_items=False,
    )
