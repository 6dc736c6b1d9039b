"""Planning hardening: a unit for each item that has no current harder variant."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotation.enums import Status, Variant
from annotation.filters import ItemFilter
from annotation.item_types import JUDGED_TYPES
from annotation.lineage import stale_variants
from annotation.models import Item
from gateway.endpoints import endpoint_named
from generation import prompts
from generation.hardening.working import prompt_values
from generation.models import Measurement
from generation.parent_items import checked_limit, chosen_items, paradigm_revision_of, unverified_warning
from generation.plans import JobPlan, JobRequest, check_count, pending_payloads
from generation.writing.seeds import derive_seed
from sombench_core.errors import Invalid

SIZE_LIMITS = {"samples": 20, "variants": 8, "rounds": 5}


def plan_hardening(
    job_request: JobRequest,
    *,
    probe: Sequence[str],
    wanted: ItemFilter,
    judge: Sequence[str] = (),
    samples: int = 4,
    variants: int = 3,
    rounds: int = 2,
    limit: int | None = None,
) -> JobPlan:
    project, writer = job_request.project, job_request.endpoint
    probes = [endpoint_named(name, field="probe") for name in dict.fromkeys(probe)]
    judges = [endpoint_named(name, field="judge") for name in dict.fromkeys(judge)]
    if not probes:
        raise Invalid({"probe": _("Choose at least one probe model.")})
    sizes = {"samples": samples, "variants": variants, "rounds": rounds}
    for name, value in sizes.items():
        check_count(name, value, SIZE_LIMITS[name])
    live = project.items.exclude(status=Status.DISCARDED)
    made = live.filter(scenario__variant=Variant.HARDENED, parent__isnull=False)
    hardened = made.exclude(pk__in=stale_variants(made).values("pk")).values("parent__item")
    found = chosen_items(job_request, wanted).exclude(current__scenario_revision__story="").exclude(pk__in=hardened)
    found = found.exclude(current__in=[each["revisions"][0] for each in pending_payloads(project, "harden")])
    unjudged = 0 if judges else found.filter(current__type__in=JUDGED_TYPES).count()
    found = found if judges else found.exclude(current__type__in=JUDGED_TYPES)
    untried_first = found.order_by(Exists(Measurement.objects.filter(revision=OuterRef("current"))), "position")
    items: list[Item] = list(untried_first.select_related("current__paradigm")[: checked_limit(limit)])
    prompt = prompts.versions_of(project, "harden")[0]
    payloads = [
        {
            "scenario_revision": item.current.scenario_revision_id,
            "revisions": [item.current_id],
            "prompt": prompt.pk,
            "paradigm_revision": paradigm_revision_of(item),
            "seed": derive_seed(job_request.seed, number),
        }
        for number, item in enumerate(items)
    ]
    warnings = unverified_warning(sum(item.status != Status.VERIFIED for item in items))
    if unjudged:
        warnings.append(_("Open items left out, because no judge is chosen: %(count)d.") % {"count": unjudged})
    return JobPlan(
        job_request=job_request,
        kind="harden",
        handler="generation.hardening.harden_item",
        prompts=[prompt],
        sample_values=lambda payload, records: prompt_values(payload, records[0], ["…"], [], variants),
        warnings=warnings,
        units=[(item.pk, payload) for item, payload in zip(items, payloads, strict=True)],
        items=len(items),
        width=sum(each.concurrency for each in {writer, *probes}),
        # `evaluation.runs.item_sets` reads "probes" and "judges", to mark those models on leaderboards.
        params={"probes": [each.pk for each in probes], "judges": [each.pk for each in judges], **sizes},
    )
