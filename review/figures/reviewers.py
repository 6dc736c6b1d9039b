"""Each person's volume, pace and accuracy."""

from collections import defaultdict
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.enums import Role
from review.exercises.catches import catch_results, counts_by_member
from review.figures.coefficients import clustered_share
from review.figures.pace import FAST_ONE_IN, FAST_ROUNDS, FASTEST_READING, Pace, median_seconds, paces_of
from review.figures.project_tallies import ProjectTallies
from review.models import Voiding
from sombench_core.tables import Column, Table, Word

# By member and family: reviews, blind matches, those with a final result, and those that agreed with it.
_Sums = dict[int, dict[str, list[int]]]


def _sums(tallies: ProjectTallies) -> dict[str, _Sums]:
    sums: dict[str, _Sums] = {role: defaultdict(dict) for role in (Role.REVIEWER, Role.ADJUDICATOR)}

    def add(role: str, rows: list[tuple[Any, ...]]) -> None:
        for member_id, family, *counts in rows:
            before = sums[role][member_id].setdefault(family, counts)
            if before is not counts:
                before[:] = map(sum, zip(before, counts, strict=True))

    final = "result <> 'in_adjudication'"
    for who in ("first", "second"):
        agreed = f"{final} AND ({who}_verdict = 'pass') = (result = 'verified')"
        counts = ", ".join(f"COUNT(CASE WHEN {each} THEN 1 END)" for each in (f"{who}_matched", final, agreed))
        add(Role.REVIEWER, tallies.rows(f"{who}_member, family_id, COUNT(*), {counts}", "GROUP BY 1, 2"))
    columns = "adjudicator, family_id, COUNT(*), COUNT(CASE WHEN adjudicator_matched THEN 1 END), 0, 0"
    add(Role.ADJUDICATOR, tallies.rows(columns, "AND adjudicator IS NOT NULL GROUP BY 1, 2"))
    return sums


def _work(families: list[list[int]], pace: Pace) -> dict[str, Any]:
    return {
        "rounds": pace.rounds,
        "reviews": sum(each[0] for each in families),
        "read_seconds": median_seconds(pace.reading),
        "solve_seconds": median_seconds(pace.solving),
        "inspect_seconds": median_seconds(pace.inspecting),
        "fast_rounds": pace.fast_rounds,
        "implausibly_fast": pace.is_implausible,
        "blind_accuracy": clustered_share((matched, reviews) for reviews, matched, _final, _agreed in families),
        "with_result": clustered_share((agreed, final) for _reviews, _matched, final, agreed in families),
    }


def _columns(role: str) -> list[Column]:
    of_reviewers = [
        Column("with_result", _("Agrees with the result"), "share", interval=True),
        Column("catches_noticed", _("Catch items noticed"), "count"),
        Column("catches_served"),
    ]
    return [
        Column("id"),
        Column("name", Role(role).label),
        Column("pseudonym"),
        Column("scripted"),
        Column("rounds", _("Rounds finished"), "count"),
        Column("reviews", _("Counted reviews"), "count"),
        Column("read_seconds", _("Read the story"), "seconds"),
        Column("solve_seconds", _("Solve blind"), "seconds"),
        Column("inspect_seconds", _("Inspect the key"), "seconds"),
        Column("fast_rounds", _("Rounds too fast"), "count"),
        Column("implausibly_fast"),
        Column("blind_accuracy", _("Blind accuracy"), "share", interval=True),
        *(of_reviewers if role == Role.REVIEWER else []),
        Column("voided", _("Voiding")),
    ]


def pace_rule() -> str:
    return _(
        "A round is too fast if stages 1 and 2 together took less time than it takes to read the story, questions "
        "and options at %(zh)d characters a second (%(en)d in English). A person is marked when at least %(rounds)d "
        "of their rounds, and at least one in %(one_in)d, are too fast. The mark is a reason to look, not a proof."
    ) % {**FASTEST_READING, "rounds": FAST_ROUNDS, "one_in": FAST_ONE_IN}


def reviewer_tables(tallies: ProjectTallies) -> list[Table]:
    project = tallies.project
    sums, paces, catches = _sums(tallies), paces_of(project), counts_by_member(catch_results(project))
    voided = set(Voiding.objects.filter(member__project=project).values_list("member_id", flat=True))
    rows: dict[str, list[dict[str, Any]]] = {role: [] for role in sums}
    for role, of_role in rows.items():
        for pk, member in tallies.members.items():
            families, pace = list(sums[role][pk].values()), paces[pk, role]
            if not (member.has(role) or families or pace.rounds):
                continue
            noticed, served = catches.get(pk, (0, 0))
            void_page = reverse("void", args=[project.slug, pk])
            of_role.append(
                {
                    "id": pk,
                    "name": tallies.person(pk, *([_("Implausibly fast")] if pace.is_implausible else [])),
                    "pseudonym": member.pseudonym,
                    "scripted": member.user.is_scripted,
                    **_work(families, pace),
                    "catches_noticed": Word(noticed, f"{noticed} / {served}" if served else "–"),
                    "catches_served": served,
                    "voided": Word(pk in voided, _("Void…"), void_page, [_("Has voided work")] if pk in voided else []),
                }
            )
    note = _(
        "Times are medians for a round. Blind accuracy is against the key as it stood, which may have been wrong. To "
        "agree with the result is to pass what was verified and not to pass what wasn’t; the person’s own verdict "
        "helped to make that result."
    )
    return [
        Table("reviewers", _("Reviewers"), _columns(Role.REVIEWER), rows[Role.REVIEWER], note),
        Table("adjudicators", _("Adjudicators"), _columns(Role.ADJUDICATOR), rows[Role.ADJUDICATOR]),
    ]
