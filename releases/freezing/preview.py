"""What a lead sees before freezing. It holds counts and ids, and no key."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from accounts.models import Member, Project
from annotation.enums import Status, Via
from annotation.filters import ItemFilter
from annotation.keys import reveal_matches
from releases.freezing.selection import fingerprint
from releases.layout import GROUPINGS, UNSPECIFIED, Counts
from releases.models import Release
from review.figures.funnel import by_status
from review.figures.project_tallies import ProjectTallies, dimension_column
from sombench_core.ids import owner_of


def _items_of(revision_ids: Iterable[str]) -> list[str]:
    return [owner_of(revision_id) for revision_id in revision_ids]


def _since(last: Release, revision_ids: list[str]) -> dict[str, Any]:
    before = set(last.entries.values_list("revision_id", flat=True))
    new = _items_of(each for each in revision_ids if each not in before)
    gone = set(_items_of(before.difference(revision_ids)))
    return {
        "version": last.version,
        "added": [item_id for item_id in new if item_id not in gone],
        "changed": [item_id for item_id in new if item_id in gone],
        "removed": sorted(gone.difference(new)),
    }


def _counts(project: Project, revision_ids: list[str]) -> tuple[Counts, set[str]]:
    """What freezing would count in its files, read from the tallies; and the revisions that nobody solved blind."""
    counted, chosen = ProjectTallies(project), set(revision_ids)
    numbers = ["CAST(model_written AS INTEGER)", "CAST(adjudicator IS NOT NULL AS INTEGER)", "exposed"]
    groupings = [dimension_column() if name == "dimension" else name for name in GROUPINGS]
    # Each fetched column costs time, so the columns that are only counted are joined into one text.
    joined = " || '|' || ".join(f"({each})" for each in (*numbers, counted.scripted_reviews, *groupings))
    solved = "first_matched OR second_matched OR adjudicator_matched"
    rows = counted.rows(f"revision_id, scenario_id, family_id, {solved}, {joined}", "AND result = 'verified'")
    rows = [row for row in rows if row[0] in chosen]
    counts, unsolved = Counts(), {row[0] for row in rows if not row[3]}
    counts.scenarios, counts.families = {row[1] for row in rows}, {row[2] for row in rows}
    counts.totals.update(items=len(rows), unsolved_blind=len(unsolved))
    for text, items in Counter(row[4] for row in rows).items():
        values = text.split("|")
        model_written, adjudicated, exposed, scripted = (items * int(each) for each in values[:4])
        counts.totals.update(model_written=model_written, adjudicated=adjudicated)
        counts.reviews.update(total=2 * items + adjudicated, exposed=exposed, scripted=scripted)
        for name, value in zip(GROUPINGS, values[4:], strict=True):
            counts.by[name][value or UNSPECIFIED] += items
    return counts, unsolved


def chosen_revisions(member: Member, wanted: ItemFilter) -> list[str]:
    chosen = wanted.apply(member.project.items.filter(status=Status.VERIFIED)).order_by("position")
    if wanted == wanted.without_keys():
        return list(chosen.values_list("current_id", flat=True))
    # Being on this list tells an item's paradigm or variant kind.
    return reveal_matches(viewer=member.user, items=chosen, via=Via.RELEASE)


def preview(*, member: Member, wanted: ItemFilter) -> dict[str, Any]:
    project, revision_ids = member.project, chosen_revisions(member, wanted)
    verified = project.items.filter(status=Status.VERIFIED)
    counts, unsolved = _counts(project, revision_ids)
    # A count of what waits in one paradigm would tell something to a lead who may yet review it.
    unverified = project.items.exclude(status=Status.VERIFIED)
    statuses = by_status((wanted.without_keys() if member.takes_seats else wanted).apply(unverified))
    last = project.releases.order_by("-created_at").first()
    return {
        **counts.as_manifest(),
        "selection": fingerprint(revision_ids),
        "pending": {
            status: count for status, count in statuses.items() if status not in (Status.VERIFIED, Status.DISCARDED)
        },
        "left_out": verified.count() - len(revision_ids) if wanted.given() else 0,
        "unsolved_blind": _items_of(each for each in revision_ids if each in unsolved),
        "since": last and _since(last, revision_ids),
    }
