"""A release's errata: the rulings on its items, numbered in the order in which they were made."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from accounts.models import Project
from annotation.models import ItemRevision
from releases.errata.fates import episode_fates
from releases.models import Release
from review.disputes.rulings import repairs_of, same_content
from review.enums import Ending
from review.models import Ruling
from sombench_core.ids import owner_of
from sombench_core.text import to_json

FORMAT, FORMAT_VERSION = "sombench-errata", 1
AFFECTING = (Ending.REPAIRED, Ending.WITHDRAWN, Ending.CONTESTED)
# A ruling, and the release's own revision of its item, whose number may differ from the disputed one's.
_Erratum = tuple[Ruling, ItemRevision]


def rulings_on(release: Release) -> list[_Erratum]:
    """A ruling applies to each release that holds the item with the same story, question, options and key."""
    rulings = Ruling.objects.filter(project=release.project_id).order_by("number")
    revisions = ItemRevision.objects.filter(released_in__release=release, item__in=rulings.values("revision__item"))
    held = {revision.item_id: revision for revision in revisions}
    earlier: list[_Erratum] = []
    later: list[_Erratum] = []
    for ruling in rulings.select_related("revision__item", "review__answer__assignment__member__user"):
        if (revision := held.get(ruling.revision.item_id)) and same_content(revision, ruling.revision):
            # Errata that version 0.1.0 listed come first, so that they keep their numbers.
            was_listed = ruling.number <= release.exact_errata_until and ruling.revision_id == revision.pk
            (earlier if was_listed else later).append((ruling, revision))
    return earlier + later


def errata_of(release: Release, *, with_reasons: bool = False) -> list[dict[str, Any]]:
    """A reason may give the key away: record the exposure before asking for them."""
    found, errata = rulings_on(release), []
    repairs = repairs_of(ruling for ruling, _held in found)
    fates = episode_fates(ruling for ruling, _held in found)
    for number, (ruling, held) in enumerate(found, 1):
        seat = ruling.review.answer.assignment
        errata.append(
            {
                "number": number,
                "id": held.item_id,
                "revision": held.number,
                "ending": ruling.ending,
                "repair": repairs.get(ruling.case_id),
                "decided_at": ruling.at.isoformat(timespec="seconds"),
                "adjudicator": seat.member.pseudonym,
                "scripted": seat.member.user.is_scripted,
                "exposed": seat.exposed,
                **({"turn": held.turn, "episode": fates[ruling.case_id].value} if held.turn else {}),
                **({"problems": ruling.review.problems, "reason": ruling.review.note} if with_reasons else {}),
            }
        )
    return errata


def affected(release: Release, endings: Collection[str] = AFFECTING) -> set[str]:
    """The ids of the items whose latest ruling is one of these."""
    in_order = sorted(rulings_on(release), key=lambda each: each[0].number)
    latest = {held.item_id: ruling.ending for ruling, held in in_order}
    return {item_id for item_id, ending in latest.items() if ending in endings}


def errata_file(release: Release) -> bytes | None:
    if not (errata := errata_of(release, with_reasons=True)):
        return None
    about = {"format": FORMAT, "format_version": FORMAT_VERSION, "version": release.version, "digest": release.digest}
    return f"{to_json(about | {'errata': errata}, indent=1)}\n".encode()


def unmended(notes: Iterable[Mapping[str, Any]]) -> list[str]:
    """From `earlier_errata_notes`: the items that the new release holds just as a ruling found fault with them."""
    latest = {note["id"]: note["ending"] for note in notes if note["here"] == "unchanged"}
    return [item_id for item_id, ending in latest.items() if ending in AFFECTING]


def earlier_errata_notes(project: Project, revision_ids: Collection[str]) -> list[dict[str, Any]]:
    """For a new release's manifest: the earlier releases' errata, and what the new one holds of each item."""
    ruled = set(project.rulings.values_list("revision__item", flat=True))
    if not ruled:
        return []
    new = ItemRevision.objects.filter(pk__in=[each for each in revision_ids if owner_of(each) in ruled])
    held = {revision.item_id: revision for revision in new}
    notes = []
    for release in project.releases.defer("manifest").order_by("created_at"):
        for number, (ruling, then) in enumerate(rulings_on(release), 1):
            now = held.get(then.item_id)
            notes.append(
                {
                    "release": release.version,
                    "number": number,
                    "id": then.item_id,
                    "revision": then.number,
                    "ending": ruling.ending,
                    "scripted": ruling.review.answer.assignment.member.user.is_scripted,
                    "here": "absent" if now is None else "unchanged" if same_content(now, then) else "revised",
                }
            )
    return notes
