"""Planning rewrites: a unit for each scenario and kind that is to get one."""

from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import clean_choice
from annotation.enums import Status
from annotation.filters import ItemFilter
from generation import prompts
from generation.parent_items import checked_limit, chosen_items, paradigm_revision_of, unverified_warning
from generation.plans import JobRequest
from generation.rewrites.choosing import Rewrite, count_repeated, missing_rewrites, sample_rewrites
from generation.rewrites.working import prompt_values
from generation.variant_plans.bank import check_target
from generation.variant_plans.plan import VariantPlan
from generation.writing.seeds import derive_seed, story_settings
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of


def plan_rewrites(
    job_request: JobRequest,
    *,
    kind: Sequence[str],
    wanted: ItemFilter,
    limit: int | None = None,
    target: int | None = None,
    retry_declined: bool = False,
) -> VariantPlan:
    project = job_request.project
    kinds = list(dict.fromkeys(clean_choice(each, "kind", prompts.REWRITE_KINDS, required=True) for each in kind))
    if not kinds:
        raise Invalid({"kind": _("Choose at least one kind of rewrite.")})
    check_target(target, limit)
    chosen = chosen_items(job_request, wanted)
    found = missing_rewrites(project, chosen, kinds, limit=checked_limit(limit), retry_declined=retry_declined)
    warnings = []
    if found.left_out and not target:
        message = _(
            "Rewrites left out, because a current one exists or is planned, "
            "or the kind doesn't fit the scenario: %(count)d."
        )
        warnings.append(message % {"count": found.left_out})
    if found.episodes_left_out:
        message = _("Episodes left out of every kind of rewrite but surface details: %(count)d.")
        warnings.append(message % {"count": found.episodes_left_out})
    if found.declined:
        message = _("Rewrites left out, because a writer declined them and the scenario hasn't changed: %(count)d.")
        warnings.append(message % {"count": len(found.declined)})
    rewrites = sample_rewrites(project, found, target=target, seed=job_request.seed) if target else found.rewrites
    # Being stale is a flag, and so part of a key.
    if not job_request.takes_seats and (repeated := count_repeated(project, rewrites)):
        message = _(
            "Rewrites made again, because the earlier one has a stale item: %(count)d. It stays beside the new one. "
            "To have only one, repair or regenerate it from the flagged items."
        )
        warnings.append(message % {"count": repeated})
    return plan_of(job_request, rewrites, warnings, target=target, existing=found.existing if target else {})


def plan_of(job_request: JobRequest, rewrites: Sequence[Rewrite], warnings: list[str], **more: Any) -> VariantPlan:
    project = job_request.project
    versions = {name: prompts.versions_of(project, name)[0] for name in sorted({each.prompt_name for each in rewrites})}
    settings = story_settings(project.language, len(rewrites), job_request.seed)
    payloads: list[dict[str, Any]] = [
        {
            "kind": kind,
            "scenario_revision": items[0].current.scenario_revision_id,
            "revisions": [item.current_id for item in items],
            "paradigm_revision": paradigm_revision_of(items[0]),
            "prompt": versions[rewrites[number].prompt_name].pk,
            "seed": derive_seed(job_request.seed, number),
            "setting": settings[number],
            **({"replaces": list(replaces)} if replaces else {}),
        }
        for number, (kind, items, replaces) in enumerate(rewrites)
    ]
    unverified = {item.pk for each in rewrites for item in each.parents if item.status != Status.VERIFIED}
    return VariantPlan(
        job_request=job_request,
        kind="rewrite",
        handler="generation.rewrites.write_rewrite",
        prompts=list(versions.values()),
        sample_values=prompt_values,
        units=[(f"{owner_of(each['scenario_revision'])} {each['kind']}", each) for each in payloads],
        items=sum(len(each.parents) for each in rewrites),
        width=2 * job_request.endpoint.concurrency,
        warnings=[*unverified_warning(len(unverified)), *warnings],
        choices=[each.choice for each in rewrites],
        **more,
    )
