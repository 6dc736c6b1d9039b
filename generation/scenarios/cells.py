"""A cell is one paradigm, perspective and length. Which cells are filled, and whether one still needs a scenario.

An episode has neither perspective nor length, so its cell is its paradigm. Episodes and plain items fill cells apart.
"""

from functools import lru_cache
from typing import Any

from django.db.models import Count, QuerySet

from accounts.models import Project
from annotation.enums import Status, Variant
from annotation.models import Item, ItemRevision
from generation.plans import pending_payloads
from generation.writing.goals import UnitGoal
from jobs.models import Job, Unit

_CELL = ("current__paradigm__code", "current__scenario_revision__perspective", "current__scenario_revision__length")


def cell_of(payload: dict[str, Any]) -> tuple[str, str, str]:
    return payload["paradigm"], payload["perspective"], payload["length"]


def is_for_an_episode(payload: dict[str, Any]) -> bool:
    return "skills" in payload


def _originals(*, episodes: bool = False) -> QuerySet[Item]:
    originals = Item.objects.filter(scenario__variant=Variant.ORIGINAL, scenario__is_episode=episodes)
    return originals.exclude(status=Status.DISCARDED)


def filled_cells(project: Project, *, episodes: bool = False) -> set[tuple[Any, ...]]:
    """Those with an original item that isn't discarded, and those that an unfinished job will fill."""
    cells = set(_originals(episodes=episodes).filter(project=project).values_list(*_CELL).distinct())
    if episodes:
        cells = {(paradigm, "", "") for paradigm, *_labels in cells}
    return cells | {
        cell_of(each) for each in pending_payloads(project, "generate") if is_for_an_episode(each) == episodes
    }


@lru_cache(maxsize=64)
def _target_of_an_old_job(job: Job) -> int | None:
    """Version 0.1.0 didn't store whether a job fills only empty cells. We assume so if all its cells were empty."""
    planned = dict(job.units.values_list("label").annotate(Count("pk")).order_by())
    older = _originals().filter(project=job.project_id, revisions__number=1, revisions__created_at__lt=job.created_at)
    filled = {" ".join(map(str, cell)) for cell in older.values_list(*_CELL).distinct()}
    return None if filled & planned.keys() else max(planned.values())


class CellGoal(UnitGoal):
    def __init__(self, unit: Unit) -> None:
        super().__init__(unit)
        self.target = self.job.params["fill_to"] if "fill_to" in self.job.params else _target_of_an_old_job(self.job)

    def count_made(self) -> int:
        # Starts from the paradigm's revisions, or SQLite would read all the project's items.
        revisions = ItemRevision.objects.filter(
            paradigm__project=self.job.project_id, paradigm__code=self.payload["paradigm"]
        )
        if not (episodes := is_for_an_episode(self.payload)):
            revisions = revisions.filter(
                scenario_revision__perspective=self.payload["perspective"],
                scenario_revision__length=self.payload["length"],
            )
        made = _originals(episodes=episodes).filter(current__in=revisions.values("pk"))
        return made.values("scenario").distinct().count()
