"""The tables of dispute cases and of errata."""

from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.models import Member
from annotation.models import ItemRevision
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
        Column("disputes", _("Number of objections") if viewer.is_lead else None, "count"),
        *([] if viewer.is_lead else [Column("reason", _("Reason"))]),
        Column("ending", _("Status")),
        Column("nobody_can_take"),
        Column("repair"),
    ]
    return Table("disputes", _("Disputes") if viewer.is_lead else _("Your disputes"), columns, rows)


def _questions(errata: list[dict[str, Any]]) -> dict[tuple[str, int], str]:
    """By item and revision: the question as it was released."""
    revisions = ItemRevision.objects.filter(item__in={each["id"] for each in errata})
    return {(each.item_id, each.number): cases.keyless_question(each) for each in revisions}


def earlier_errata(release: Release) -> list[dict[str, Any]]:
    """The manifest's notes on earlier releases, each with today's status of its repair."""
    notes = release.manifest.get("earlier_errata", [])
    earlier = release.project.releases.filter(version__in={note["release"] for note in notes}).defer("manifest")
    repairs = {(each.version, found["number"]): found["repair"] for each in earlier for found in errata_of(each)}
    questions = _questions(notes)
    return [
        note
        | {
            "status": ending_label(note["ending"], repairs[note["release"], note["number"]]),
            "question": questions[note["id"], note["revision"]],
        }
        for note in notes
    ]


def errata_table(release: Release) -> Table:
    """For the CSV and the API. It holds no reason."""
    errata, rows = errata_of(release), []
    questions = _questions(errata)
    for erratum in errata:
        repair = erratum["repair"] or {"state": None, "revision": None}
        question = questions[erratum["id"], erratum["revision"]]
        rows.append(
            {"turn": None, "episode": None}
            | erratum
            | {"repair": repair["state"], "repaired_revision": repair["revision"], "question": question}
        )
    names = "number id revision ending decided_at repair repaired_revision adjudicator scripted exposed question"
    return Table("errata", _("Errata"), [Column(name) for name in (*names.split(), "turn", "episode")], rows)
