"""The tables of dispute cases and of errata."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.models import Member
from releases.errata.entries import errata_of
from releases.models import Release
from review.disputes import cases
from review.disputes.rulings import ending_label
from sombench_core.tables import Column, Table, Word


def cases_table(viewer: Member) -> Table:
    rows = []
    for case in cases.list_cases(viewer):
        link = reverse("dispute", args=[viewer.project.slug, case["id"]]) if viewer.is_lead else ""
        label = ending_label(case["ending"], case["repair"])
        tags = [_("No adjudicator can take it")] if case["nobody_can_take"] else []
        rows.append(
            case
            | {
                "question": Word(case["question"], href=link),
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
        Column("disputes", _("Objections"), "count"),
        Column("ending", _("Status")),
        Column("nobody_can_take"),
        Column("repair"),
    ]
    return Table("disputes", _("Disputes") if viewer.is_lead else _("Your disputes"), columns, rows)


def earlier_errata(release: Release) -> list[dict[str, Any]]:
    """The manifest's notes on earlier releases, each with today's status of its repair."""
    notes = release.manifest.get("earlier_errata", [])
    earlier = release.project.releases.filter(version__in={note["release"] for note in notes}).defer("manifest")
    repairs = {(each.version, found["number"]): found["repair"] for each in earlier for found in errata_of(each)}
    return [note | {"status": ending_label(note["ending"], repairs[note["release"], note["number"]])} for note in notes]


def errata_table(release: Release) -> Table:
    rows = []
    for erratum in errata_of(release):
        repair = erratum["repair"] or {"state": None, "revision": None}
        label = ending_label(erratum["ending"], repair)
        rows.append(
            erratum
            | {
                "id": Word(erratum["id"], href=reverse("item", args=[erratum["id"]])),
                "ending": Word(erratum["ending"], label, tags=[_("Scripted")] if erratum["scripted"] else []),
                "decided_at": Word(erratum["decided_at"], erratum["decided_at"][:10]),
                "repair": repair["state"],
                "repaired_revision": repair["revision"],
            }
        )
    columns = [
        Column("number", _("No.")),
        Column("id", _("Item")),
        Column("revision"),
        Column("ending", _("Ruling")),
        Column("decided_at", _("Day")),
        *(Column(name) for name in ("repair", "repaired_revision", "adjudicator", "scripted", "exposed")),
    ]
    note = _("The release stays as it is. Its download holds these in errata.json, with the adjudicators’ reasons.")
    return Table("errata", _("Errata"), columns, rows, note)
