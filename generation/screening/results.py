"""What screeners answered and found. All of it is part of a key, so whoever shows it records the sight first."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db.models import F, Prefetch, QuerySet

from accounts.models import Member, User
from annotation.enums import FlagKind, FlagSource
from annotation.flags.raising import open_flags
from annotation.flags.withholding import withheld_items
from annotation.models import Flag, Item, Screening
from generation.screening.coverage import current_screenings
from jobs.enums import UnitState
from jobs.models import Job, Unit
from sombench_core.ids import owner_of


def units_with_findings(job: Job, member: Member) -> QuerySet[Unit]:
    """A failed unit keeps what some screeners found. As with its calls, a lead who takes seats isn't shown it."""
    states = [UnitState.DONE] if member.takes_seats else [UnitState.DONE, UnitState.FAILED]
    return job.units.filter(state__in=states).order_by("number")


def _by(job: Job) -> QuerySet[Screening]:
    return Screening.objects.filter(job_id=job.pk)


def count_screened(job: Job) -> int:
    return _by(job).values("revision").distinct().count()


def flagged_items(job: Job) -> QuerySet[Item]:
    """Those that the job screened, and that have an open flag from a model."""
    flags = open_flags().filter(source=FlagSource.MODEL, item__in=_by(job).values("revision__item"))
    return Item.objects.filter(pk__in=flags.values("item"))


def screened_in(unit: Unit) -> list[str]:
    """The revisions that a unit was to screen: those chosen for it, or else those that it wrote."""
    if "chosen" not in unit.payload:
        return (unit.result or {}).get("revisions", [])
    chosen = {each for revision_ids in unit.payload["chosen"].values() for each in revision_ids}
    return [each for each in unit.payload["items"] if each in chosen]


def _finding(flag: Flag) -> dict[str, Any]:
    return {"kind": flag.kind, "quote": flag.quote, "reason": flag.reason, "closure": flag.closure or None}


def _records(screenings: QuerySet[Screening], member: Member | None) -> dict[str, dict[str, Any]]:
    """By revision id. An item that the member is reviewing is left out, since even "nothing found" would sway them."""
    screenings = screenings.exclude(revision__item__in=withheld_items(member) if member else ())
    current = set(current_screenings().filter(pk__in=screenings.values("pk")).values_list("pk", flat=True))
    # A panel's flag belongs to no one screening.
    of_panels = defaultdict(list)
    suspects = Flag.objects.filter(kind=FlagKind.SUSPECTED_WRONG_KEY, revision__in=screenings.values("revision"))
    for flag in suspects.order_by("raised_at"):
        of_panels[flag.revision_id].append(_finding(flag))
    # A flag that returned on a later revision is no second finding.
    flags = Prefetch("flags", Flag.objects.filter(revision=F("screening__revision")).order_by("kind"))
    records: dict[str, dict[str, Any]] = {}
    for each in (
        screenings.select_related("revision__scenario_revision")
        .prefetch_related(flags)
        .order_by("created_at", "screener")
    ):
        revision = each.revision
        about = {
            "item_id": revision.item_id,
            "revision": revision.number,
            "language": revision.scenario_revision.language,
            "story": revision.scenario_revision.story,
            "turn": revision.turn,
            "event": revision.event,
            "question": revision.question,
            "answer": revision.answer,
            "edited_since": each.pk not in current,
            "panel_findings": of_panels[revision.pk],
            "screenings": [],
        }
        records.setdefault(revision.pk, about)["screenings"].append(
            {
                "screener": each.screener,
                "model": each.model,
                "job_id": each.job_id,
                "answers": each.answers,
                "findings": [_finding(flag) for flag in each.flags.all()],
            }
        )
    return records


def screened_by_unit(viewer: User | None, units: Sequence[Unit]) -> dict[int, list[dict[str, Any]]]:
    """By the number of each of one job's units, a record for each item screened. No viewer is the operator."""
    if not units or not (job := units[0].job).params.get("screeners"):
        return {}
    revision_ids = {unit.number: screened_in(unit) for unit in units}
    wanted = [each for own in revision_ids.values() for each in own]
    records = _records(_by(job).filter(revision__in=wanted), job.project.members.get(user=viewer) if viewer else None)
    return {number: [records[each] for each in own if each in records] for number, own in revision_ids.items()}


def screenings_of(member: Member, item: Item) -> list[dict[str, Any]]:
    """A record for each revision that was screened, the newest first."""
    records = _records(Screening.objects.filter(revision__item=item), member)
    return sorted(records.values(), key=lambda record: -record["revision"])


def is_withheld(member: Member, job: Job, revision_ids: Sequence[str]) -> bool:
    """Whether calls about these revisions may hold findings on an item that the member is reviewing."""
    return bool(job.params.get("screeners")) and not withheld_items(member).isdisjoint(map(owner_of, revision_ids))
