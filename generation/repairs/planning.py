"""Planning a draft repair: one unit, for an item that needs revision."""

from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.models import Item
from generation import prompts
from generation.parent_items import paradigm_revision_of
from generation.plans import JobPlan, JobRequest
from generation.repairs.working import prompt_values
from sombench_core.errors import Conflict


def plan_draft_repair(job_request: JobRequest, *, item: Item) -> JobPlan:
    if item.status != Status.NEEDS_REVISION:
        raise Conflict(_("Only an item that needs revision can get a draft repair."))
    prompt = prompts.versions_of(job_request.project, "repair")[0]
    payload = {
        "revisions": [item.current_id],
        "paradigm_revision": paradigm_revision_of(item),
        "prompt": prompt.pk,
        "seed": job_request.seed,
    }
    return JobPlan(
        job_request=job_request,
        kind="repair",
        handler="generation.repairs.write_repair",
        units=[(item.pk, payload)],
        items=1,
        prompts=[prompt],
        sample_values=prompt_values,
        width=1,
        adds_items=False,
    )
