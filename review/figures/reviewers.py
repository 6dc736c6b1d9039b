"""Each person's volume, pace and accuracy."""

from collections import defaultdict
from operator import add
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from accounts.enums import Role
from review.exercises.catches import catch_results, count_by
from review.figures.coefficients import clustered_share
from review.figures.pace import FAST_ONE_IN, FAST_ROUNDS, FASTEST_READING, Pace, median_seconds, paces_of
from review.figures.project_tallies import ProjectTallies
from review.models import Voiding
from sombench_core.tables import Column, Table, Word

# By family: a person's reviews, blind matches, reviews with a final result, and those that agreed with it.
_Sums = dict[str, list[int]]


def _sums(tallies: ProjectTallies) -> dict[tuple[int, str], _Sums]:
    """By member id and role."""
    sums: dict[tuple[int, str], _Sums] = defaultdict(dict)
    final = "result <> 'in_adjudication'"
    for who in ("first", "second"):
        agreed = f"{final} AND ({who}_verdict = 'pass') = (result = 'verified')"
        columns = ", ".join(f"COUNT(CASE WHEN {each} THEN 1 END)" for each in (f"{who}_matched", final, agreed))
        for pk, family, *counts in tallies.rows(f"{who}_member, family_id, COUNT(*), {columns}", "GROUP BY 1, 2"):
            families = sums[pk, Role.REVIEWER]
            families[family] = list(map(add, counts, families[family])) if family in families else counts
    columns = "adjudicator, family_id, COUNT(*), COUNT(CASE WHEN adjudicator_matched THEN 1 END), 0, 0"
    for pk, family, *counts in tallies.rows(columns, "AND adjudicator IS NOT NULL GROUP BY 1, 2"):
        sums[pk, Role.ADJUDICATOR][family] = counts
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
    sums, paces = _sums(tallies), paces_of(project)
    noticed, served = count_by("member", catch_results(project))
    voided = set(Voiding.objects.filter(member__project=project).values_list("member_id", flat=True))
    rows: dict[str, list[dict[str, Any]]] = {Role.REVIEWER: [], Role.ADJUDICATOR: []}
    for role, of_role in rows.items():
        for pk, member in tallies.members.items():
            families, pace = list(sums[pk, role].values()), paces[pk, role]
            if not (member.has(role) or families or pace.rounds):
                continue
            void_page = reverse("void", args=[project.slug, pk])
            of_role.append(
                {
                    "id": pk,
                    "name": tallies.person(pk, *([_("Implausibly fast")] if pace.is_implausible else [])),
                    "pseudonym": member.pseudonym,
                    "scripted": member.user.is_scripted,
                    **_work(families, pace),
                    "catches_noticed": Word(noticed[pk], f"{noticed[pk]} / {served[pk]}" if served[pk] else "–"),
                    "catches_served": served[pk],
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
