"""The tables of dispute cases and of errata."""

from typing import Any

from django.urls import reverse
from django.utils.text import Truncator
from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.enums import Via
from annotation.keys import reveal
from annotation.models import ItemRevision
from releases.errata.entries import errata_of
from releases.models import Release
from review.disputes import cases
from review.disputes.naming import may_read, name_of
from review.disputes.rulings import ending_label
from sombench_core.tables import Column, Table, Word

_OF_A_TURN = ("turn", "episode", "event")


def _label(case: dict[str, Any]) -> str:
    turn = _("Turn %(number)s") % {"number": case["turn"]} if "turn" in case else ""
    return " · ".join(filter(None, [turn, Truncator(case.get("event", "")).chars(60), case["question"]]))


def cases_table(viewer: Member) -> Table:
    rows = []
    for case in cases.list_cases(viewer, Via.PAGE):
        link = reverse("dispute", args=[viewer.project.slug, case["id"]]) if viewer.is_lead else ""
        label = ending_label(case["ending"], case["repair"])
        tags = [_("No adjudicator can take it")] if case["nobody_can_take"] else []
        rows.append(
            {"turn": None, "event": None}
            | case
            | {
                "question": Word(case["question"], _label(case), href=link),
                "ending": Word(case["ending"], label, tags=tags),
                "repair": case["repair"] and case["repair"]["state"],
            }
        )
    columns = [
        Column("id"),
        Column("number", _("No.")),
        Column("item"),
        Column("revision"),
        Column("question", _("Question")),
        Column("opened_at", _("Opened")),
        Column("disputes", _("Number of objections") if viewer.is_lead else None, "count"),
        *([] if viewer.is_lead else [Column("reason", _("Reason"))]),
        Column("ending", _("Status")),
        Column("nobody_can_take"),
        Column("repair"),
        Column("turn"),
        Column("event"),
    ]
    return Table("disputes", _("Disputes") if viewer.is_lead else _("Your disputes"), columns, rows)


def _names(
    lead: Member, errata: list[dict[str, Any]], via: Via, keys: bool | None = None
) -> dict[tuple[str, int], dict[str, Any]]:
    """By item and revision: `name_of` it as it was released. `keys` is the API's choice for or against a sight."""
    wanted = {(each["id"], each["revision"]) for each in errata}
    of_items = ItemRevision.objects.filter(item__in={each["id"] for each in errata})
    revisions = [each for each in of_items if (each.item_id, each.number) in wanted]
    later = [] if keys is False else [each.pk for each in revisions if each.previous_id]
    if keys:
        reveal(viewer=lead.user, revision_ids=later, via=via)
    readable = set(later) if keys else may_read(lead, later, via)
    return {(each.item_id, each.number): name_of(each, readable=each.pk in readable) for each in revisions}


def earlier_errata(lead: Member, release: Release) -> list[dict[str, Any]]:
    """The manifest's notes on earlier releases, each with today's status of its repair."""
    notes = release.manifest.get("earlier_errata", [])
    earlier = release.project.releases.filter(version__in={note["release"] for note in notes}).defer("manifest")
    repairs = {(each.version, found["number"]): found["repair"] for each in earlier for found in errata_of(each)}
    names = _names(lead, notes, Via.PAGE)
    return [
        note
        | {
            "status": ending_label(note["ending"], repairs[note["release"], note["number"]]),
            **names[note["id"], note["revision"]],
        }
        for note in notes
    ]


def errata_table(lead: Member, release: Release, via: Via, *, keys: bool | None = None) -> Table:
    """For the CSV and the API. It holds no reason."""
    errata, rows = errata_of(release), []
    names = _names(lead, errata, via, keys)
    for erratum in errata:
        repair = erratum["repair"] or {"state": None, "revision": None}
        name = names[erratum["id"], erratum["revision"]]
        unnamed = {} if "turn" in name else dict.fromkeys(_OF_A_TURN)
        rows.append(erratum | name | unnamed | {"repair": repair["state"], "repaired_revision": repair["revision"]})
    columns = "number id revision ending decided_at repair repaired_revision adjudicator scripted exposed question"
    return Table("errata", _("Errata"), [Column(each) for each in (*columns.split(), *_OF_A_TURN)], rows)
