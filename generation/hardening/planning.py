"""Planning hardening: a unit for each item that has no current harder variant."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.filters import ItemFilter
from annotation.item_types import JUDGED_TYPES
from annotation.models import Item
from gateway.endpoints import endpoint_named
from generation import prompts
from generation.hardening.choosing import (
    choice_of,
    existing_variants,
    first_items,
    lacking_a_variant,
    replaced_by_parent,
    sample_items,
)
from generation.hardening.working import prompt_values
from generation.parent_items import checked_limit, chosen_items, paradigm_revision_of, unverified_warning
from generation.plans import JobRequest, check_count
from generation.variant_plans.bank import check_target
from generation.variant_plans.plan import VariantPlan
from generation.writing.seeds import derive_seed
from sombench_core.errors import Invalid

SIZE_LIMITS = {"samples": 20, "variants": 8, "rounds": 5}


def plan_hardening(
    job_request: JobRequest,
    *,
    probe: Sequence[str],
    wanted: ItemFilter | None = None,
    replacing: QuerySet[Item] | None = None,
    judge: Sequence[str] = (),
    samples: int = 4,
    variants: int = 3,
    rounds: int = 2,
    limit: int | None = None,
    target: int | None = None,
) -> VariantPlan:
    """With `replacing`, the parents are those of its hardened items, each of which leaves when a new one enters."""
    project, writer = job_request.project, job_request.endpoint
    probes = [endpoint_named(name, field="probe") for name in dict.fromkeys(probe)]
    judges = [endpoint_named(name, field="judge") for name in dict.fromkeys(judge)]
    if not probes:
        raise Invalid({"probe": _("Choose at least one probe model.")})
    sizes = {"samples": samples, "variants": variants, "rounds": rounds}
    for name, value in sizes.items():
        check_count(name, value, SIZE_LIMITS[name])
    check_target(target, limit)
    replaces: dict[str, list[str]] = {}
    if replacing is None:
        chosen = chosen_items(job_request, wanted or ItemFilter())
    else:
        replaces = replaced_by_parent(project, replacing)
        chosen = project.items.filter(pk__in=replaces).exclude(status=Status.DISCARDED)
    episodes = chosen.filter(scenario__is_episode=True).values("scenario").distinct().count()
    chosen = chosen.filter(scenario__is_episode=False)
    found = lacking_a_variant(project, chosen, replaces)
    unjudged = 0 if judges else found.filter(current__type__in=JUDGED_TYPES).count()
    found = found if judges else found.exclude(current__type__in=JUDGED_TYPES)
    existing = existing_variants(project, chosen) if target else {}
    if target:
        items = sample_items(project, found, existing, target=target, seed=job_request.seed)
    else:
        items = first_items(found, checked_limit(limit))
    prompt = prompts.versions_of(project, "harden")[0]
    payloads = [
        {
            "scenario_revision": item.current.scenario_revision_id,
            "revisions": [item.current_id],
            "prompt": prompt.pk,
            "paradigm_revision": paradigm_revision_of(item),
            "seed": derive_seed(job_request.seed, number),
            **({"replaces": replaces[item.pk]} if replaces else {}),
        }
        for number, item in enumerate(items)
    ]
    warnings = unverified_warning(sum(item.status != Status.VERIFIED for item in items))
    if episodes:
        warnings.append(
            _("Episodes left out, because hardening takes only plain items: %(count)d.") % {"count": episodes}
        )
    if unjudged:
        warnings.append(_("Open items left out, because no judge is chosen: %(count)d.") % {"count": unjudged})
    if left_out := len(replaces) - len(items) - unjudged if replaces else 0:
        message = _("Left out, because the parent is discarded, or a newer variant exists or is planned: %(count)d.")
        warnings.append(message % {"count": left_out})
    return VariantPlan(
        job_request=job_request,
        kind="harden",
        handler="generation.hardening.harden_item",
        prompts=[prompt],
        sample_values=lambda payload, records: prompt_values(payload, records[0], ["…"], [], variants),
        warnings=warnings,
        units=[(item.pk, payload) for item, payload in zip(items, payloads, strict=True)],
        items=len(items),
        choices=[choice_of(item) for item in items],
        target=target,
        existing=existing,
        width=sum(each.concurrency for each in {writer, *probes}),
        # `evaluation.runs.item_sets` reads "probes" and "judges", to mark those models on leaderboards.
        params={"probes": [each.pk for each in probes], "judges": [each.pk for each in judges], **sizes},
    )
