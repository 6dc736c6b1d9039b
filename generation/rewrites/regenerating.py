"""Planning chosen rewrites anew, from their parents as they are now."""

from collections import defaultdict

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.models import Item
from generation.parent_items import current_variants
from generation.plans import JobRequest
from generation.prompts import REWRITE_KINDS
from generation.rewrites.choosing import Rewrite, live_items, planned_rewrites, rewritable
from generation.rewrites.planning import plan_of
from generation.variant_plans.plan import VariantPlan
from sombench_core.db import chunks


def plan_regeneration(job_request: JobRequest, *, items: QuerySet[Item]) -> VariantPlan:
    """Each whole rewrite that holds one of the items. It is discarded only when the new one is stored."""
    project = job_request.project
    live = project.items.exclude(status=Status.DISCARDED)
    rewritten = live.filter(
        scenario__variant__in=REWRITE_KINDS, parent__isnull=False, current__scenario_revision__language=project.language
    )
    chosen = live.filter(pk__in=items.values("pk"))
    old = rewritten.filter(scenario__in=chosen.values("scenario")).order_by("position")
    replaces: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for parent_id, kind, revision_id in old.values_list("parent__item__scenario_id", "scenario__variant", "current_id"):
        replaces[parent_id][kind].append(revision_id)
    # Nothing would take the place of an item whose parent is discarded, so it is no reason to lose its siblings.
    with_a_parent = chosen.exclude(parent__item__status=Status.DISCARDED)
    wanted = set(with_a_parent.values_list("parent__item__scenario_id", "scenario__variant"))
    rewrites = []
    for chunk in chunks(list(replaces), 100):
        others = current_variants(Item.objects.filter(scenario__in=chunk)).exclude(pk__in=old.values("pk"))
        covered = set(others.values_list("parent__item__scenario_id", "scenario__variant"))
        covered |= planned_rewrites(project, REWRITE_KINDS, chunk).keys()
        parents = live_items(chunk)
        rewrites += [
            Rewrite(kind, taken, revision_ids)
            for pk in chunk
            for kind, revision_ids in replaces[pk].items()
            if (pk, kind) in wanted and (pk, kind) not in covered and (taken := rewritable(kind, parents[pk]))
        ]
    warnings = []
    if left_out := sum(map(len, replaces.values())) - len(rewrites):
        message = _("Left out, because the parent is discarded, or a newer variant exists or is planned: %(count)d.")
        warnings.append(message % {"count": left_out})
    if others_count := chosen.exclude(pk__in=old.values("pk")).count():
        warnings.append(_("Items left out, because they are no rewrites: %(count)d.") % {"count": others_count})
    return plan_of(job_request, rewrites, warnings)
