"""Planning rewrites: a unit for each scenario and kind that lacks one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from django.db.models import Count, Min
from django.utils.translation import gettext as _

from accounts.models import Project
from annotation.content import clean_choice
from annotation.enums import Status, Variant
from annotation.filters import ItemFilter
from annotation.item_types import type_rules
from annotation.models import Item
from generation import prompts
from generation.parent_items import (
    checked_limit,
    chosen_items,
    current_variants,
    lapsed_parents,
    paradigm_revision_of,
    unverified_warning,
)
from generation.plans import JobPlan, JobRequest, pending_payloads
from generation.rewrites.working import prompt_values
from generation.writing.reply_schemas import LONGEST_LINE, MOST_ITEMS
from generation.writing.seeds import derive_seed, story_settings
from jobs.enums import UnitOutcome
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of

_MOST_AT_ONCE = 500


def _rewritable(kind: str, items: list[Item]) -> list[Item]:
    texts = [text for item in items for text in (item.current.question, *item.current.options)]
    if not items or max(map(len, texts)) > LONGEST_LINE:
        return []
    if kind == Variant.DISTRACTOR:
        return [item for item in items if type_rules(item.current.type).has_own_options]
    return items if items[0].current.scenario_revision.story else []


def _made_or_planned(project: Project, kinds: list[str], scenario_ids: list[str]) -> set[tuple[str, str]]:
    """The (scenario, kind) pairs that have a current rewrite, or that an unfinished job will write."""
    variants = current_variants(Item.objects.filter(scenario__in=scenario_ids))
    pending = pending_payloads(project, "rewrite", [f"{pk} {kind}" for pk in scenario_ids for kind in kinds])
    lapsed = lapsed_parents([pk for each in pending for pk in each["revisions"]])
    # That job will pass over a scenario that has changed since.
    still_wanted = [each for each in pending if UnitOutcome.PARENT_CHANGED not in map(lapsed.get, each["revisions"])]
    return {
        *variants.values_list("parent__item__scenario_id", "scenario__variant"),
        *((owner_of(each["scenario_revision"]), each["kind"]) for each in still_wanted),
    }


def _missing_rewrites(
    job_request: JobRequest, kinds: list[str], wanted: ItemFilter, limit: int
) -> tuple[list[tuple[str, list[Item]]], int]:
    """The (kind, items) to write for the first `limit` scenarios that lack any, and how many were left out so far."""
    live = Item.objects.exclude(status=Status.DISCARDED)
    chosen = live.filter(scenario__in=chosen_items(job_request, wanted).values("scenario")).values_list("scenario")
    sizes = iter(chosen.annotate(size=Count("pk")).alias(first=Min("position")).order_by("first"))
    pairs: list[tuple[str, list[Item]]] = []
    left_out = found = 0
    # Items are loaded a few scenarios at a time, so that a small limit costs little in a large bank.
    at_once = min(limit, _MOST_AT_ONCE)
    while found < limit and (chunk := dict(islice(sizes, at_once))):
        at_once = min(2 * at_once, _MOST_AT_ONCE)
        covered = _made_or_planned(job_request.project, kinds, list(chunk))
        lacking = {pk: [each for each in kinds if (pk, each) not in covered] for pk in chunk}
        loaded = live.filter(scenario__in=[pk for pk, size in chunk.items() if lacking[pk] and size <= MOST_ITEMS])
        items = defaultdict(list)
        for item in loaded.select_related("current__scenario_revision", "current__paradigm").order_by("position"):
            items[item.scenario_id].append(item)
        for pk in chunk:
            todo = [(each, parents) for each in lacking[pk] if (parents := _rewritable(each, items[pk]))]
            pairs += todo
            left_out += len(kinds) - len(todo)
            found += bool(todo)
            if found == limit:
                break
    return pairs, left_out


def plan_rewrites(
    job_request: JobRequest, *, kind: Sequence[str], wanted: ItemFilter, limit: int | None = None
) -> JobPlan:
    project, endpoint = job_request.project, job_request.endpoint
    kinds = list(dict.fromkeys(clean_choice(each, "kind", prompts.REWRITE_KINDS, required=True) for each in kind))
    if not kinds:
        raise Invalid({"kind": _("Choose at least one kind of rewrite.")})
    pairs, left_out = _missing_rewrites(job_request, kinds, wanted, checked_limit(limit))
    versions = {each: prompts.versions_of(project, each)[0] for each in kinds}
    settings = story_settings(project.language, len(pairs), job_request.seed)
    payloads: list[dict[str, Any]] = [
        {
            "kind": each,
            "scenario_revision": items[0].current.scenario_revision_id,
            "revisions": [item.current_id for item in items],
            "paradigm_revision": paradigm_revision_of(items[0]),
            "prompt": versions[each].pk,
            "seed": derive_seed(job_request.seed, number),
            "setting": settings[number],
        }
        for number, (each, items) in enumerate(pairs)
    ]
    warnings = unverified_warning(
        len({item.scenario_id for _kind, items in pairs for item in items if item.status != Status.VERIFIED})
    )
    if left_out:
        message = _(
            "Rewrites left out, because a current one exists or is planned, "
            "or the kind doesn't fit the scenario: %(count)d."
        )
        warnings.append(message % {"count": left_out})
    return JobPlan(
        job_request=job_request,
        kind="rewrite",
        handler="generation.rewrites.write_rewrite",
        prompts=list(versions.values()),
        sample_values=prompt_values,
        units=[(f"{owner_of(each['scenario_revision'])} {each['kind']}", each) for each in payloads],
        items=sum(len(items) for _kind, items in pairs),
        width=2 * endpoint.concurrency,
        warnings=warnings,
    )
