"""The tables of calibrations, catches and audits, which pages and the API share."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.models import Member
from accounts.tables import name_cell
from annotation.enums import Via
from annotation.keys import has_seen, reveal
from review.enums import Problem, SeatState, Verdict
from review.exercises import catches
from review.exercises.audits import AuditFindings
from review.exercises.calibrations import list_calibrations
from review.models import Assignment, Exercise, ExerciseScenario
from sombench_core.intervals import wilson
from sombench_core.tables import Column, Table, Word


def calibrations_table(member: Member) -> Table:
    rows = list_calibrations(member)
    for row in rows:
        link = reverse("calibration", args=[member.project.slug, row["id"]])
        row["name"] = Word(row["name"], href=link, tags=[] if row["closed"] else [_("Under way")])
    columns = [
        Column("id"),
        Column("name", _("Name")),
        Column("opened_at", _("Opened")),
        Column("closed"),
        Column("scenarios", _("Scenarios"), "count"),
        Column("own_finished", _("You have finished") if member.takes_seats else None, "count"),
        Column("people_finished", _("People who have finished"), "count"),
        Column("people", _("People"), "count"),
    ]
    return Table("calibrations", _("Debriefs"), columns, rows)


def _answers_table(shown: dict[str, Any]) -> Table:
    columns = [
        Column("item"),
        Column("question", _("Question")),
        Column("people", _("People"), "count"),
        Column("matched", _("Solved blind"), "count"),
        *(Column(verdict, label, "count") for verdict, label in Verdict.choices),
        Column("scripted"),
    ]
    rows = [
        {
            "item": item["id"],
            "question": Word(item["question"], href=f"#{item['id']}", tags=[_("Split")] if item["split"] else []),
            "people": len(item["reviews"]),
            "matched": item["matched"],
            "scripted": sum(each["scripted"] for each in item["reviews"]),
            **item["verdicts"],
        }
        for scenario in shown["scenarios"]
        for item in scenario["items"]
    ]
    return Table("items", _("How the team answered"), columns, rows, _("A calibration verifies nothing."))


def _team_table(exercise: Exercise) -> Table:
    """For the lead: who has yet to finish."""
    seats = Assignment.objects.filter(round__exercise_scenario__exercise=exercise)
    done = Counter(seats.filter(state=SeatState.DONE).values_list("member", flat=True))
    skipped = Counter(seats.filter(state=SeatState.SKIPPED).values_list("member", flat=True))
    size = exercise.scenarios.count()
    members = exercise.project.members.select_related("user").order_by("user__username")
    rows = [
        {
            "member": name_cell(each.user),
            "scripted": each.user.is_scripted,
            "finished": done[each.pk],
            "left": size - done[each.pk] - skipped[each.pk],
            "skipped": skipped[each.pk],
        }
        for each in members
        if done[each.pk] or (each.takes_seats and not each.paused)
    ]
    columns = [
        Column("member", _("Member")),
        Column("scripted"),
        Column("finished", _("Scenarios finished"), "count"),
        Column("left", _("Scenarios left"), "count"),
        Column("skipped", _("Skipped"), "count"),
    ]
    return Table("team", _("Who has taken it"), columns, rows)


def debrief_tables(viewer: Member, exercise: Exercise, shown: dict[str, Any]) -> list[Table]:
    """`shown` is the viewer's debrief."""
    return [_answers_table(shown), *([_team_table(exercise)] if viewer.is_lead else [])]


def _noticing_table(lead: Member, results: list[Mapping[str, Any]]) -> Table:
    noticed, served = catches.count_by("member", results)
    members = lead.project.members.filter(pk__in=served).select_related("user")
    rows = [
        {
            "member": name_cell(each.user),
            "scripted": each.user.is_scripted,
            "served": served[each.pk],
            "noticed": noticed[each.pk],
            "share": wilson(noticed[each.pk], served[each.pk]),
        }
        for each in sorted(members, key=lambda each: (noticed[each.pk] / served[each.pk], each.user.username))
    ]
    columns = [
        Column("member", _("Reviewer")),
        Column("scripted"),
        Column("served", _("Served"), "count"),
        Column("noticed", _("Noticed"), "count"),
        Column("share", _("Share noticed"), "share", interval=True),
    ]
    note = _("To notice is to give the item with the planted key any verdict but pass. Intervals are Wilson's, 95%.")
    return Table("noticing", _("Who notices"), columns, rows, note)


def _catch_list(lead: Member, results: list[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """A lead who also reviews may be served any of them, so they get the counts alone."""
    pool = ExerciseScenario.objects.filter(exercise__project=lead.project, withdrawn=False, planted_in__isnull=False)
    scenarios = list(pool.order_by("position"))
    noticed, served = catches.count_by("catch", results)
    rows = [{"id": each.pk, "served": served[each.pk], "noticed": noticed[each.pk]} for each in scenarios]
    if lead.takes_seats:
        return rows
    records = reveal(viewer=lead.user, revision_ids=[str(each.planted_in_id) for each in scenarios], via=Via.PAGE)
    shown = ("story", "language", "question", "options", "answer", "rationale")
    return [
        row | {name: record[name] for name in shown} | {"planted_key": scenario.planted_key}
        for row, record, scenario in zip(rows, records, scenarios, strict=True)
    ]


def catch_tables(lead: Member) -> tuple[list[Table], list[dict[str, Any]]]:
    """Also returns the catches themselves, which the page shows in full."""
    results = catches.catch_results(lead.project)
    listed = _catch_list(lead, results)
    texts, counts = ("id", "question", "answer", "planted_key"), ("served", "noticed")
    rows = [each | {name: "".join(each.get(name, "")) for name in texts} for each in listed]
    table = Table("catches", _("Catch items"), [Column(name) for name in (*texts, *counts)], rows)
    return [_noticing_table(lead, results), table], listed


def audits_table(slug: str, found: Iterable[AuditFindings]) -> Table:
    rows = []
    for findings in found:
        exercise, figures = findings.exercise, findings.figures()
        tags = [] if exercise.closed_at else [_("Under way")]
        tags += [_("Scripted")] if figures["scripted"] else []
        link = reverse("audit-sample", args=[slug, exercise.pk])
        rows.append(
            figures
            | {
                "id": exercise.pk,
                "drawn_at": Word(exercise.created_at, href=link, tags=tags),
                "closed": exercise.closed_at is not None,
                "seed": exercise.seed,
                "rate": findings.rate,
            }
        )
    columns = [
        Column("id"),
        Column("drawn_at", _("Drawn")),
        Column("population", _("Verified then"), "count"),
        Column("sampled", _("Sampled"), "count"),
        Column("audited", _("Audited"), "count"),
        Column("flagged", _("Not passed"), "count"),
        Column("rate", _("Residual error rate"), "share", interval=True),
        Column("key_faults", _("Faults in the key"), "count"),
        Column("missed_blind", _("Missed blind"), "count"),
        *(Column(name) for name in ("nobody_fresh", "scripted", "closed", "seed")),
    ]
    note = _(
        "The rate is the share of audited items that the fresh reviewer didn't pass, with Wilson's interval (95%). "
        "It rests on one person's verdict on each item."
    )
    return Table("audits", _("Audit samples"), columns, rows, note)


def sample_tables(lead: Member, findings: AuditFindings, *, asked_for_keys: bool = False) -> list[Table]:
    """A lead who also reviews gets no flagged items until they have opened their keys: the notes give them away.

    `asked_for_keys` is the API's `keys=true`, which opens them.
    """
    summary, revision_ids = audits_table(lead.project.slug, [findings]), findings.flagged_revision_ids
    if lead.takes_seats and not (asked_for_keys or has_seen(lead.user, revision_ids)):
        return [summary]
    records = reveal(viewer=lead.user, revision_ids=revision_ids, via=Via.API if asked_for_keys else Via.PAGE)
    rows = [
        {
            "item": record["id"],
            "revision": record["revision"],
            "question": Word(record["question"], href=reverse("item", args=[record["id"]])),
            "auditor": review.answer.assignment.member.user.username,
            "verdict": Word(review.verdict, Verdict(review.verdict).label),
            "problems": Word(
                " ".join(review.problems), " · ".join(str(Problem(each).label) for each in review.problems)
            ),
            "note": review.note,
        }
        for review, record in zip(findings.flagged, records, strict=True)
    ]
    columns = [
        Column("item"),
        Column("revision"),
        Column("question", _("Question")),
        Column("auditor", _("Reviewer")),
        Column("verdict", _("Verdict")),
        Column("problems", _("Problems")),
        Column("note", _("Note")),
    ]
    return [summary, Table("flagged", _("Items that weren't passed"), columns, rows)]
