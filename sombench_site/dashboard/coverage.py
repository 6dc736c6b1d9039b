"""The grid of paradigm × perspective × length. A cell is empty by the same rule as in a generation plan."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from accounts.models import Member
from annotation.enums import Length, Perspective, Status, Variant
from annotation.taxonomy.tree import label_of, nodes_of
from generation.plans import pending_payloads
from sombench_core.db import query

COLUMNS = list(product(Perspective, Length))
_COUNTS = ("verified", "pending", "variants_verified", "variants_pending", "model_written")
# Grouped by story first, so that each story's row is read once and not for each of its items. Episodes fill no cell.
_ITEMS = """
    SELECT CASE WHEN NOT s.is_episode THEN g.paradigm_id END, story.perspective, story.length, s.variant, g.status,
      SUM(g.items), SUM(g.model_written)
    FROM (
        SELECT v.scenario_revision_id, v.paradigm_id, i.status, COUNT(*) AS items,
          COUNT(CASE WHEN v.model_written THEN 1 END) AS model_written
        FROM annotation_item i JOIN annotation_itemrevision v ON v.id = i.current_id
        WHERE i.project_id = %(project)s AND NOT i.set_aside GROUP BY 1, 2, 3
    ) g JOIN annotation_scenariorevision story ON story.id = g.scenario_revision_id
      JOIN annotation_scenario s ON s.id = story.scenario_id
    GROUP BY 1, 2, 3, 4, 5"""


class Cell(NamedTuple):
    paradigm: str
    perspective: str
    length: str
    verified: int
    pending: int
    variants_verified: int
    variants_pending: int
    model_written: int
    planned: bool

    @property
    def empty(self) -> bool:
        return not (self.verified or self.pending or self.planned)

    @property
    def query(self) -> str:
        """The bank's filter and a generation plan both read it."""
        return f"paradigm={self.paradigm}&perspective={self.perspective}&length={self.length}"


@dataclass
class Coverage:
    # A pending item's paradigm is part of its key, so someone who takes seats sees the verified items alone.
    verified_only: bool
    # Each dimension's label, with its paradigms' labels and cells.
    dimensions: list[tuple[str, list[tuple[str, list[Cell]]]]] = field(default_factory=list)
    outside: int = 0
    # Of the whole bank. It is counted here to save reading every item once more.
    model_written: int = 0

    @property
    def cells(self) -> list[Cell]:
        return [cell for _dimension, rows in self.dimensions for _paradigm, cells in rows for cell in cells]

    @property
    def empty(self) -> int:
        return sum(cell.empty for cell in self.cells)


def coverage_for(member: Member) -> Coverage:
    project, coverage = member.project, Coverage(verified_only=member.takes_seats)
    counts: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for *place, variant, status, items, model_written in query(_ITEMS, {"project": project.pk}):
        coverage.model_written += int(model_written)
        if status == Status.VERIFIED or not (status == Status.DISCARDED or coverage.verified_only):
            name = "verified" if status == Status.VERIFIED else "pending"
            counted = counts[tuple(place)]
            counted[name if variant == Variant.ORIGINAL else f"variants_{name}"] += int(items)
            counted.update(all=int(items), model_written=int(model_written))
    payloads = [] if coverage.verified_only else pending_payloads(project, "generate")
    planned = {(each["paradigm"], each["perspective"], each["length"]) for each in payloads}
    for node in nodes_of(project):
        if len(node.path) == 1:
            coverage.dimensions.append((label_of(node), []))
        elif node.is_paradigm:
            cells = []
            for perspective, length in COLUMNS:
                counted = counts.pop((node.pk, perspective, length), Counter())
                place = [node.code, perspective.value, length.value]
                cells.append(Cell._make([*place, *(counted[name] for name in _COUNTS), tuple(place) in planned]))
            coverage.dimensions[-1][1].append((label_of(node), cells))
    coverage.outside = sum(counted["all"] for counted in counts.values())
    return coverage
