"""How long people take over each stage, and whether they could have read the text in that time."""

from collections import defaultdict
from dataclasses import dataclass, field
from statistics import median

from django.db import connection

from accounts.enums import Language
from accounts.models import Project
from sombench_core.db import query

# Characters a second. These are meant to lie well beyond attentive reading, and aren't measured.
FASTEST_READING: dict[str, int] = {Language.ZH: 20, Language.EN: 60}
# One rushed round proves nothing: a person is marked for this many, if they are also one round in `FAST_ONE_IN`.
FAST_ROUNDS, FAST_ONE_IN = 3, 4


@dataclass
class Pace:
    """One person's seconds in each finished round."""

    reading: list[float] = field(default_factory=list)
    solving: list[float] = field(default_factory=list)
    inspecting: list[float] = field(default_factory=list)
    fast_rounds: int = 0

    @property
    def rounds(self) -> int:
        return len(self.solving)

    @property
    def is_implausible(self) -> bool:
        return self.fast_rounds >= FAST_ROUNDS and self.fast_rounds * FAST_ONE_IN >= self.rounds


def median_seconds(seconds: list[float]) -> float | None:
    """Not the mean, which one round left open over lunch would distort."""
    return round(median(seconds), 1) if seconds else None


def _seconds(start: str, end: str) -> str:
    if connection.vendor == "sqlite":
        return f"(julianday({end}) - julianday({start})) * 86400"
    return f"CAST(EXTRACT(EPOCH FROM {end} - {start}) AS FLOAT)"


def paces_of(project: Project) -> dict[tuple[int, str], Pace]:
    """By member id and role. A voided seat is no longer `done`."""
    rows = query(
        f"""SELECT a.member_id, a.role, t.characters, t.language, {_seconds("a.claimed_at", "a.checked_at")},
              {_seconds("COALESCE(a.checked_at, a.claimed_at)", "a.answered_at")},
              {_seconds("a.answered_at", "a.finished_at")}
            FROM review_reading t JOIN review_assignment a ON a.id = t.assignment_id
              JOIN accounts_member m ON m.id = a.member_id
            WHERE m.project_id = %(project)s AND a.state = 'done'""",
        {"project": project.pk},
    )
    paces: dict[tuple[int, str], Pace] = defaultdict(Pace)
    for member_id, role, characters, language, reading, solving, inspecting in rows:
        pace = paces[member_id, role]
        if reading is not None:
            pace.reading.append(reading)
        pace.solving.append(solving)
        pace.inspecting.append(inspecting)
        pace.fast_rounds += ((reading or 0) + solving) * FASTEST_READING[language] < characters
    return paces
