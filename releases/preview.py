"""What a lead sees before freezing. It holds counts and ids, and no key."""

from typing import Any

from accounts.models import Member
from annotation.exposure import record_exposure
from annotation.filters import ItemFilter
from annotation.vocabulary import Status, Via
from releases.format import Counts
from releases.selection import release_rows, select
from review.funnel import by_status


def _by_item(revision_ids: list[str]) -> dict[str, str]:
    return {revision_id.rpartition(".")[0]: revision_id for revision_id in revision_ids}


def preview(*, member: Member, wanted: ItemFilter) -> dict[str, Any]:
    project = member.project
    selection = select(project, wanted)
    if wanted != wanted.without_keys():
        # Being on this list tells an item's paradigm or variant kind.
        record_exposure(viewer=member.user, revision_ids=selection.revision_ids, via=Via.RELEASE)
    counts, unsolved = Counts(), []
    for item, reviewed in release_rows(selection):
        counts.add(item, reviewed)
        if not item["solved_blind"]:
            unsolved.append(item["id"])
    # A count of what waits in one paradigm would tell something to a lead who may yet review it.
    statuses = by_status((wanted.without_keys() if member.takes_seats else wanted).apply(project.items.all()))
    last = project.releases.order_by("-created_at").first()
    now, before = (
        _by_item(selection.revision_ids),
        _by_item(list(last.entries.values_list("revision_id", flat=True)) if last else []),
    )
    return {
        **counts.as_manifest(),
        "selection": selection.fingerprint,
        "pending": {
            status: count for status, count in statuses.items() if status not in (Status.VERIFIED, Status.DISCARDED)
        },
        "left_out": project.items.filter(status=Status.VERIFIED).count() - len(now),
        "unsolved_blind": unsolved,
        "since": last
        and {
            "version": last.version,
            "added": [item_id for item_id in now if item_id not in before],
            "changed": [item_id for item_id in now if before.get(item_id, now[item_id]) != now[item_id]],
            "removed": sorted(before.keys() - now.keys()),
        },
    }
