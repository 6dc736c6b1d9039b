"""Planning a new scenario for the cell of each original that is to be replaced."""

from collections import defaultdict

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.enums import Status
from annotation.episodes import live_turns
from annotation.models import Item
from annotation.taxonomy.tree import nodes_of
from generation.plans import JobPlan, JobRequest
from generation.scenarios.planning import plan_cells, plan_episodes
from generation.writing.replacing import being_replaced


def plan_replacements(job_request: JobRequest, *, items: QuerySet[Item], episodes: bool = False) -> JobPlan:
    """Items that share a story and a paradigm are replaced by one scenario. Their siblings stay.

    With `episodes` the items are turns. Each one's episode is replaced whole, for its first chosen turn's paradigm.
    """
    project = job_request.project
    paradigms = {node.pk: node for node in nodes_of(project) if node.is_paradigm}
    pending = being_replaced(project, "generate")
    replaces: dict[tuple[str, str, str, str], list[str]] = defaultdict(list)
    without_a_cell = planned = 0
    turns = live_turns(items.values_list("scenario", flat=True)) if episodes else {}
    for item in items.select_related("current__scenario_revision").order_by("position"):
        story, paradigm_id = item.current.scenario_revision, item.current.paradigm_id or ""
        is_writable = paradigm_id in paradigms and story.language == project.language
        if item.current_id in pending:
            planned += 1
        elif is_writable and episodes:
            if whole := turns.pop(item.scenario_id, None):
                replaces[item.scenario_id, paradigm_id, "", ""] = [turn.current_id for turn in whole]
        elif is_writable and story.perspective and story.length:
            replaces[item.scenario_id, paradigm_id, story.perspective, story.length].append(item.current_id)
        else:
            without_a_cell += 1
    cells = [(paradigms[paradigm_id], perspective, length) for _story, paradigm_id, perspective, length in replaces]
    plan = plan_episodes(job_request, cells) if episodes else plan_cells(job_request, cells)
    for (_label, payload), revision_ids in zip(plan.units, replaces.values(), strict=True):
        payload["replaces"] = revision_ids
    leaving = project.items.filter(current__in=[pk for each in replaces.values() for pk in each])
    variants = project.items.filter(parent__item__in=leaving).exclude(status=Status.DISCARDED).count()
    for count, message in (
        (planned, _("Items left out, because an unfinished job already replaces them: %(count)d.")),
        (
            without_a_cell,
            _(
                "Items left out, because they lack a paradigm in use, a perspective or a length, "
                "or aren’t in the project’s language: %(count)d."
            ),
        ),
        (variants, _("Variants that will be flagged, because their parent is discarded: %(count)d.")),
    ):
        if count:
            plan.warnings.append(message % {"count": count})
    return plan
