"""How far an item's two reviewers agree, on verdicts and on blind answers."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, filterfalse
from typing import Any

from django.utils.translation import gettext as _

from annotation.enums import ItemType
from review.enums import Verdict
from review.figures.coefficients import Cluster, Ratings
from review.figures.project_tallies import ProjectTallies, dimension_column, in_taxonomy_order
from sombench_core.tables import Column, Table, Word

Families = dict[str, Cluster]
# Two columns: both reviewers' verdicts, and both their answers.
RATED = "first_verdict || '|' || second_verdict, first_answer || '|' || second_answer"


class Units(dict[str, Cluster]):
    """Encodes a value of a `RATED` column as a unit of a cluster. An open item's answers give an empty unit."""

    def __init__(self) -> None:
        self._symbols: dict[str, str] = defaultdict(filterfalse(str.isspace, map(chr, count())).__next__)

    def __missing__(self, rated: str) -> Cluster:
        unit = "".join(self._symbols[rating] for rating in rated.split("|") if rating)
        self[rated] = unit and f" {unit} "
        return self[rated]


def _merged(groups: Iterable[Families]) -> Families:
    merged: Families = defaultdict(str)
    for families in groups:
        for family, units in families.items():
            merged[family] += units
    return merged


def agreement_of(families: Families, *, on_verdicts: bool) -> dict[str, Any]:
    ratings = Ratings(families.values())
    return {
        "revisions": ratings.units,
        "families": ratings.clusters,
        "raw": ratings.raw(),
        "alpha": ratings.alpha().estimate,
        "ac1": ratings.ac1(len(Verdict) if on_verdicts else None).estimate,
    }


class _Groups:
    def __init__(self, rows: Iterable[tuple[Any, ...]], *, on_verdicts: bool) -> None:
        self.on_verdicts, units = on_verdicts, Units()
        self.by_dimension: dict[str, Families] = defaultdict(lambda: defaultdict(str))
        self.by_type: dict[str, Families] = defaultdict(lambda: defaultdict(str))
        self.by_pair: dict[tuple[int, int], Families] = defaultdict(lambda: defaultdict(str))
        for family, dimension, kind, one, other, verdicts, answers in rows:
            if unit := units[verdicts if on_verdicts else answers]:
                self.by_dimension[dimension][family] += unit
                self.by_type[kind][family] += unit
                if one < other:
                    self.by_pair[one, other][family] += unit
                else:
                    self.by_pair[other, one][family] += unit[::-1]

    def rows(self, tallies: ProjectTallies) -> list[dict[str, Any]]:
        groups = [("overall", Word("all", _("All")), _merged(self.by_dimension.values()))]
        for code in sorted(self.by_dimension, key=in_taxonomy_order):
            groups.append(
                ("dimension", tallies.node(code) if code else Word(None, _("No dimension")), self.by_dimension[code])
            )
        groups += [("type", Word(kind.value, kind.label), self.by_type[kind]) for kind in ItemType]
        return [
            {"by": by, "group": group, **agreement_of(families, on_verdicts=self.on_verdicts)}
            for by, group, families in groups
            if families
        ]


def _table(name: str, title: str, rows: Sequence[dict[str, Any]], note: str) -> Table:
    columns = [
        Column("by"),
        Column("group", _("Dimension or type")),
        Column("revisions", _("Revisions reviewed"), "count"),
        Column("families", _("Families"), "count"),
        Column("raw", _("Raw agreement"), "share", interval=True),
        Column("alpha", "Krippendorff α", "number", interval=True),
        Column("ac1", "Gwet AC1", "number", interval=True),
    ]
    return Table(name, title, columns, rows, note)


def _pairs(tallies: ProjectTallies, verdicts: _Groups, answers: _Groups) -> Table:
    rows = []
    for pair in sorted(verdicts.by_pair):
        on_verdicts, on_answers = (Ratings(each.by_pair[pair].values()) for each in (verdicts, answers))
        rows.append(
            {
                "first": tallies.person(pair[0]),
                "second": tallies.person(pair[1]),
                "scripted": len(tallies.scripted.intersection(pair)),
                "revisions": on_verdicts.units,
                "verdict_raw": on_verdicts.raw(),
                "verdict_kappa": on_verdicts.kappa().estimate,
                "answers": on_answers.units,
                "answer_raw": on_answers.raw(),
                "answer_kappa": on_answers.kappa().estimate,
            }
        )
    columns = [
        Column("first", _("Reviewer")),
        Column("second", _("Paired with")),
        Column("scripted"),
        Column("revisions", _("Revisions reviewed"), "count"),
        Column("verdict_raw", _("Same verdict"), "share", interval=True),
        Column("verdict_kappa", _("κ of verdicts"), "number", interval=True),
        Column("answers", _("With options"), "count"),
        Column("answer_raw", _("Same blind answer"), "share", interval=True),
        Column("answer_kappa", _("κ of blind answers"), "number", interval=True),
    ]
    note = _("Each row rests on the revisions that both people reviewed. Few revisions make κ unsteady.")
    return Table("pairs", _("Cohen’s κ by pair"), columns, rows, note)


def agreement_tables(tallies: ProjectTallies) -> list[Table]:
    rows = tallies.rows(f"family_id, {dimension_column()}, type, first_member, second_member, {RATED}")
    verdicts, answers = _Groups(rows, on_verdicts=True), _Groups(rows, on_verdicts=False)
    return [
        _table(
            "verdicts",
            _("Agreement on verdicts"),
            verdicts.rows(tallies),
            _("Pass, revise or discard, as the two reviewers gave it, before any adjudication."),
        ),
        _table(
            "answers",
            _("Agreement on blind answers"),
            answers.rows(tallies),
            _(
                "Whether the two chose exactly the same options. Open items are left out. A row that mixes types "
                "makes chance agreement look rare, and so flatters α and AC1: quote the rows by type."
            ),
        ),
        _pairs(tallies, verdicts, answers),
    ]
