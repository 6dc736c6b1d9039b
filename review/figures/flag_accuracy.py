"""Flags against what reviewers later found without seeing them, so that a lead knows whether to trust a screener."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from annotation.enums import Change, FlagClosure, FlagKind
from annotation.models import Exposure, Flag, ItemRevision, Screening
from review.enums import Problem, Verdict
from review.figures.coefficients import clustered_share
from review.figures.project_tallies import ProjectTallies
from review.models import Outcome
from sombench_core.ids import owner_of
from sombench_core.intervals import Estimate
from sombench_core.tables import Column, Table, Word

# These make a revision that only sends the same content back to review.
_SAME_CONTENT = (Change.RESTORED, Change.REOPENED, Change.VOIDED, Change.HANDED_BACK)
# The problems by which a reviewer would report what a screener reports as this kind.
_SCREENED_PROBLEMS: dict[str, set[str]] = {
    FlagKind.WRONG_KEY: {Problem.WRONG_KEY, Problem.NO_RIGHT_ANSWER},
    FlagKind.OTHER_ANSWER: {Problem.SEVERAL_RIGHT_ANSWERS, Problem.CONTESTED_NORM},
    FlagKind.RATIONALE: {Problem.WEAK_RATIONALE},
    FlagKind.KNOWLEDGE_LEAK: {Problem.KNOWLEDGE_LEAK},
    FlagKind.WRONG_PARADIGM: {Problem.WRONG_PARADIGM},
    FlagKind.BAD_REWRITE: {Problem.BAD_REWRITE},
    FlagKind.BROKEN_PATH: {Problem.BROKEN_PATH},
    FlagKind.EARLY_GIVEAWAY: {Problem.EARLY_GIVEAWAY},
    FlagKind.WRONG_SKILL: {Problem.WRONG_SKILL},
}
_NO_FIGURE = Word(None, "–")
_SAME_PROBLEMS = _SCREENED_PROBLEMS | {FlagKind.SUSPECTED_WRONG_KEY: _SCREENED_PROBLEMS[FlagKind.WRONG_KEY]}


class _Finding(NamedTuple):
    """What the reviewers of one revision found, of those who can't have seen its flags."""

    content: str
    family: str
    at: datetime
    objected: bool
    problems: set[str]


class _Reviews:
    """The findings on items that have a flag or a screening. A content is named by the revision that began it."""

    def __init__(self, tallies: ProjectTallies) -> None:
        project = tallies.project
        resent = ItemRevision.objects.filter(item__project=project, change__in=_SAME_CONTENT).order_by("number")
        self._began: dict[str, str] = {}
        for pk, item_id, number in resent.values_list("pk", "item_id", "number"):
            self._began[pk] = self.content_of(f"{item_id}.{number - 1}")
        families = dict(tallies.rows("revision_id, family_id"))
        item = OuterRef("revision__item")
        looked_at = Q(Exists(Flag.objects.filter(item=item))) | Exists(Screening.objects.filter(revision__item=item))
        outcomes = Outcome.objects.filter(looked_at, revision__item__project=project, adjudication=None)
        # A reviewer is shown no flag of the revision in hand, but may have seen it with another revision's key.
        other_sights = Exposure.objects.filter(item=item, at__lt=OuterRef("at")).exclude(revision=OuterRef("revision"))
        columns = [
            column
            for who in ("first", "second")
            for column in (
                Exists(other_sights.filter(user=OuterRef(f"{who}__answer__assignment__member__user"))),
                f"{who}__verdict",
                f"{who}__problems",
            )
        ]
        self._by_item: dict[str, list[_Finding]] = defaultdict(list)
        for revision_id, at, *both in outcomes.order_by("at").values_list("revision_id", "at", *columns):
            blind = [(verdict, named) for had_seen, verdict, named in (both[:3], both[3:]) if not had_seen]
            if blind and revision_id in families:
                objected = any(verdict != Verdict.PASS for verdict, _named in blind)
                problems = {each for _verdict, named in blind for each in named}
                finding = _Finding(self.content_of(revision_id), families[revision_id], at, objected, problems)
                self._by_item[owner_of(revision_id)].append(finding)

    def content_of(self, revision_id: str) -> str:
        return self._began.get(revision_id, revision_id)

    def after_screening(self, revision_id: str, at: datetime) -> _Finding | None:
        content = self.content_of(revision_id)
        later = (each for each in self._by_item[owner_of(revision_id)] if each.at >= at)
        return next((each for each in later if each.content == content), None)

    def after_flag(self, flag: Any) -> _Finding | None:
        """A flag by code can outlast an edit, or stop applying without one."""
        for each in self._by_item[flag.item_id]:
            was_open = flag.closed_at is None or flag.closed_at > each.at
            still_applies = each.content == self.content_of(flag.revision_id) and flag.closure != FlagClosure.MENDED
            if each.at >= flag.raised_at and (was_open or still_applies):
                return each
        return None


class _Case(NamedTuple):
    """One content, the kinds that it was flagged with, and its first review after that."""

    kinds: set[str]
    finding: _Finding | None


def _share(cases: Iterable[tuple[_Finding, bool]]) -> Estimate:
    units, hits = Counter[str](), Counter[str]()
    for finding, is_hit in cases:
        units[finding.family] += 1
        hits[finding.family] += is_hit
    return clustered_share((hits[family], count) for family, count in units.items())


def _of_flagged(flagged: Sequence[_Case]) -> dict[str, Any]:
    reviewed = [(kinds, finding) for kinds, finding in flagged if finding]
    hits = sum(finding.objected for _kinds, finding in reviewed)
    return {
        "flagged": len(flagged),
        "flagged_unreviewed": len(flagged) - len(reviewed),
        "flagged_reviewed": len(reviewed),
        "hits": hits,
        "same_problem": sum(
            any(finding.problems & _SAME_PROBLEMS.get(kind, set()) for kind in kinds) for kinds, finding in reviewed
        ),
        "false_alarms": len(reviewed) - hits,
        "hit_rate": _share((finding, finding.objected) for _kinds, finding in reviewed),
    }


def _of_found(found: Sequence[tuple[_Finding, bool]]) -> dict[str, Any]:
    """From each screened content in which reviewers found the fault, and whether screening had missed it."""
    return {"found": len(found), "misses": sum(missed for _finding, missed in found), "miss_rate": _share(found)}


def _kind_row(kind: FlagKind, flagged: Sequence[_Case], screened: Iterable[_Case]) -> dict[str, Any]:
    row = {"kind": Word(kind.value, kind.label), **_of_flagged(flagged)}
    if kind not in _SAME_PROBLEMS:
        row["same_problem"] = _NO_FIGURE
    if not (problems := _SCREENED_PROBLEMS.get(kind)):
        return row | {"found": _NO_FIGURE, "misses": _NO_FIGURE, "miss_rate": Word(Estimate(), "–")}
    return row | _of_found([(each, kind not in kinds) for kinds, each in screened if each and each.problems & problems])


def _screener_row(screener: str, model: str, screened: Sequence[_Case]) -> dict[str, Any]:
    reviewed = [(kinds, finding) for kinds, finding in screened if finding]
    passed = [(finding, bool(kinds)) for kinds, finding in reviewed if not finding.objected]
    return {
        "screener": Word(screener, tags=[model] if model != screener else []),
        "model": model,
        "screened": len(screened),
        "screened_reviewed": len(reviewed),
        **_of_flagged([each for each in screened if each.kinds]),
        **_of_found([(finding, not kinds) for kinds, finding in reviewed if finding.objected]),
        "passed": len(passed),
        "false_alarm_rate": _share(passed),
    }


def _columns(found: str) -> list[Column]:
    return [
        Column("flagged", _("Flagged"), "count"),
        Column("flagged_unreviewed", _("Of those, not reviewed since"), "count"),
        Column("flagged_reviewed"),
        Column("hits", _("Hits"), "count"),
        Column("same_problem", _("Hits with the same problem"), "count"),
        Column("false_alarms", pgettext("flag", "False alarms"), "count"),
        Column("hit_rate", _("Flags borne out"), "share", interval=True),
        Column("found", found, "count"),
        Column("misses", _("Misses"), "count"),
        Column("miss_rate", _("Share missed"), "share", interval=True),
    ]


def _by_kind(reviews: _Reviews, flags: Iterable[Any], screened: Sequence[_Case]) -> Table:
    flagged: dict[str, dict[str, _Case]] = defaultdict(dict)
    for flag in flags:
        if flag.closure == FlagClosure.REPEATED:
            continue
        finding = reviews.after_flag(flag)
        content = finding.content if finding else reviews.content_of(flag.revision_id)
        flagged[flag.kind].setdefault(content, _Case({flag.kind}, finding))
    rows = [_kind_row(kind, list(flagged[kind].values()), screened) for kind in FlagKind]
    columns = [Column("kind", _("Kind of flag")), *_columns(_("Screened, and a reviewer named it"))]
    note = _(
        "An item counts once for each kind, whoever raised it. Here a miss is a screened item in which a reviewer "
        "named this problem, and no screener had. Kinds with no matching problem have no misses."
    )
    shown = [row for row in rows if row["flagged"] or _has_misses(row)]
    return Table("kinds", _("By kind of flag"), columns, shown, note)


def _has_misses(row: Mapping[str, Any]) -> bool:
    return row["misses"] not in (0, _NO_FIGURE)


def _by_screener(screened: dict[tuple[str, str], dict[str, _Case]]) -> Table:
    columns = [
        Column("screener", _("Screener")),
        Column("model"),
        Column("screened", _("Items screened"), "count"),
        Column("screened_reviewed"),
        *_columns(_("A reviewer objected")),
        Column("passed", _("Reviewers passed"), "count"),
        Column("false_alarm_rate", _("Share of those flagged"), "share", interval=True),
    ]
    rows = [_screener_row(*name, list(screened[name].values())) for name in sorted(screened)]
    note = _("Here a miss is an item that this screener read without raising a flag, and a reviewer objected to.")
    return Table("screeners", _("By screener"), columns, rows, note)


def _without_unreviewed(table: Table) -> Table:
    """In a small batch, a count of flags that wait for review tells a reviewer or an adjudicator about their round."""
    hidden = {"flagged": _NO_FIGURE, "flagged_unreviewed": _NO_FIGURE}
    rows = [row | hidden for row in table.rows if "screener" in row or row["flagged_reviewed"] or _has_misses(row)]
    note = _("You take seats in this project, so flags that haven’t been reviewed aren’t counted for you.")
    return replace(table, rows=rows, note=f"{table.note} {note}")


def flag_tables(tallies: ProjectTallies) -> list[Table]:
    reviews, project = _Reviews(tallies), tallies.project
    names = ("item_id", "revision_id", "kind", "screening_id", "raised_at", "closure", "closed_at")
    of_project = Flag.objects.filter(item__project=project, item__set_aside=False)
    flags = list(of_project.order_by("raised_at").values_list(*names, named=True))
    raised_by = defaultdict(set)
    for flag in flags:
        raised_by[flag.screening_id].add(flag.kind)
    by_anyone: dict[str, _Case] = {}
    by_screener: dict[tuple[str, str], dict[str, _Case]] = defaultdict(dict)
    screenings = Screening.objects.filter(revision__item__project=project, revision__item__set_aside=False)
    columns = ("pk", "revision_id", "screener", "model", "created_at")
    for pk, revision_id, screener, model, at in screenings.order_by("created_at").values_list(*columns):
        finding = reviews.after_screening(revision_id, at)
        for cases in (by_anyone, by_screener[screener, model]):
            case = cases.setdefault(reviews.content_of(revision_id), _Case(set(), finding))
            # A second screening adds to the first, unless the review came between them.
            if case.finding == finding:
                case.kinds.update(raised_by[pk])
    tables = [_by_screener(by_screener), _by_kind(reviews, flags, list(by_anyone.values()))]
    return [_without_unreviewed(each) for each in tables] if tallies.for_seat_taker else tables
