"""A study's report as tables. Pages, CSV and the API all show these, so they all withhold the same figures."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from accounts.models import User
from annotation.enums import Via
from annotation.keys import reveal
from annotation.taxonomy.tree import reader_language, taxonomy_records
from evaluation.enums import Exclusion
from evaluation.models import Study
from evaluation.runs.item_sets import revision_id
from evaluation.studies.figures import figures
from evaluation.studies.findings import ItemFinding, findings
from evaluation.studies.importing import questionnaire
from evaluation.studies.progress import completion_codes, head_counts, progress
from evaluation.studies.small_groups import counted_answers, without_small_groups
from sombench_core.charts import Point, calibration_chart
from sombench_core.intervals import wilson
from sombench_core.tables import Column, Table, Word


def _table(study: Study, name: str, title: str, columns: list[Column], rows: Sequence[dict], note: str = "") -> Table:
    """Every row says whether it is simulated, so that a file of one table does too."""
    marked = [row | {"simulated": study.simulated} for row in rows]
    return Table(name, title, [*columns, Column("simulated")], marked, note)


def progress_table(study: Study) -> Table:
    columns = [
        Column("population", _("Population")),
        Column("participants", _("Participants"), "count"),
        Column("scenarios_at_target", _("Scenarios at the target"), "count"),
        Column("participants_needed", _("More participants needed, at least"), "count"),
    ]
    rows = [
        {name: Word(None, _("under five") if name == "participants" else "—") for name in row}
        | {name: value for name, value in row.items() if value is not None}
        for row in progress(study)
    ]
    return _table(study, "progress", _("Progress"), columns, rows)


def exclusions_table(study: Study) -> Table:
    labels = {**dict(Exclusion.choices), "withdrawn": _("Withdrew, and were erased")}
    rows = [{"fate": Word(fate, labels[fate]), "participants": count} for fate, count in head_counts(study).items()]
    columns = [Column("fate", _("What became of them")), Column("participants", _("Participants"), "count")]
    note = _("The rules were fixed before the study opened. None of them looks at whether an answer is right.")
    return _table(study, "exclusions", _("Exclusions"), columns, rows, note)


def managing_tables(study: Study, file: str | None) -> list[Table]:
    """Two of them are long, and are made only when asked for as a `file`."""
    if file == "codes":
        return [_table(study, file, "", [Column("code")], [{"code": code} for code in completion_codes(study)])]
    if file == "questions":
        columns = list(map(Column, ("item", "scenario", "family", "story", "type", "question", "options")))
        return [Table(file, "", columns, list(questionnaire(study)))]
    return [progress_table(study), exclusions_table(study)]


class StudyReport:
    def __init__(self, study: Study) -> None:
        self.study, self.answers = study, counted_answers(study)
        self.shown = without_small_groups(self.answers, study.items)

    @cached_property
    def figures(self) -> dict[str, list[dict[str, Any]]]:
        return figures(self.shown, self.study.items)

    @cached_property
    def findings(self) -> list[ItemFinding]:
        return findings(self.answers, self.study.items)

    def summary(self) -> dict[str, Any]:
        """Counts that name no item."""
        every, shown = (
            sum(len(given.people) for by_item in side.values() for given in by_item.values())
            for side in (self.answers, self.shown)
        )
        return {
            "not_shown": [label for place, label in enumerate(self.study.populations) if place not in self.shown],
            "answers_withheld": every > shown,
            "items_shown": len(self.findings),
            "items_compared": sum(each.p is not None for each in self.findings),
            "items_differing": sum(each.differs for each in self.findings),
            "items_rejected": sum(each.rejected for each in self.findings),
        }

    def _population(self, place: int | None) -> Word:
        return Word(None, _("All those shown")) if place is None else Word(self.study.populations[place])

    def _named(self, rows: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        return [{**row, "population": self._population(row["population"])} for row in rows]

    def tables(self) -> list[Table]:
        """None of them holds a key."""
        study, cells = self.study, self._named(self.figures["cells"])
        names = {
            node["code"]: f"{node['code']} {node[reader_language()]['name']}"
            for node in taxonomy_records(study.project)
        }
        parts = [
            cell | {"dimension": Word(code, names.get(code, _("Not given")))}
            for cell in cells
            if (code := cell["dimension"])
        ]
        population, accuracy = Column("population", _("Population")), Column("accuracy", _("Accuracy"), "share", True)
        sizes = [Column("participants", _("Participants"), "count"), Column("answers", _("Answers"), "count")]
        columns = [
            accuracy,
            Column("chance", _("Chance"), "share"),
            Column("agreement", _("Pairs who agree"), "share", interval=True),
            Column("agreement_items"),
            Column("overconfidence", _("Confidence less accuracy, in points"), "points", interval=True),
            *sizes,
            Column("items", _("Items"), "count"),
            Column("families", _("Families"), "count"),
        ]
        note = _(
            "Each item weighs the same. Agreement is the share of pairs of people who gave exactly the same answer, "
            "on the items that five or more answered."
        )
        totals = [cell for cell in cells if not cell["dimension"]]
        across = [population, Column("dimension", _("Dimension"))]
        levels = [population, Column("confidence", _("Stated confidence"), "share"), accuracy, *sizes]
        merged = _("A level of confidence that under five people used is merged with its neighbour.")
        return [
            _table(study, "populations", _("By population"), [population, *columns], totals, note),
            _table(study, "dimensions", _("By population and dimension"), [*across, *columns], parts),
            _table(
                study,
                "calibration",
                _("Confidence against accuracy"),
                levels,
                self._named(self.figures["calibration"]),
                merged,
            ),
            exclusions_table(study),
        ]

    def charts(self) -> list[tuple[str, SafeString]]:
        curves: dict[str, list[Point]] = {}
        for band in self.figures["calibration"]:
            label = self.study.populations[band["population"]]
            curves.setdefault(label, []).append(Point(band["confidence"], *band["accuracy"]))
        title, axes = _("Confidence against accuracy"), (_("Stated confidence"), _("Accuracy"))
        return [(label, calibration_chart(f"{title}: {label}", points, axes)) for label, points in curves.items()]


def _spread(counts: Counter[str]) -> str:
    return " · ".join(f"{letters} {count}" for letters, count in sorted(counts.items()))


def item_tables(study: Study, found: Sequence[ItemFinding], viewer: User) -> list[Table]:
    """They hold keys, so the viewer's sight of those is recorded."""
    records = reveal(viewer=viewer, revision_ids=[revision_id(each.item) for each in found], via=Via.RELEASE)
    questions = {record["id"]: record["question"] for record in records}

    def about(each: ItemFinding) -> dict[str, Any]:
        pk, everyone = each.item["id"], each.everyone
        parts = (f"{study.populations[place]}: {_spread(counts)}" for place, counts in each.counts.items())
        tags = [_("Populations differ")] * each.differs + [_("Key rejected")] * each.rejected
        return {
            "item": Word(pk, questions[pk], reverse("item", args=[pk]), tags),
            "key": each.key,
            "accuracy": wilson(everyone[each.key], everyone.total()),
            "answers": everyone.total(),
            "spread": "; ".join(parts),
            "p": Word(each.p, "—" if each.p is None else f"{each.p:.2g}"),
            "differs": each.differs,
            "rejected": each.rejected,
        }

    columns = [
        Column("item", _("Item")),
        Column("key", _("Key")),
        Column("accuracy", _("Chose the key"), "share", interval=True),
        Column("answers", _("Answers"), "count"),
        Column("spread", _("Answers by population")),
        Column("p", _("Corrected p"), "number"),
        Column("differs"),
        Column("rejected"),
    ]
    rows = [about(each) for each in found]
    differing = sorted((row for row in rows if row["differs"]), key=lambda row: row["p"].value)
    rejected = sorted((row for row in rows if row["rejected"]), key=lambda row: row["accuracy"].value)
    counts = [
        {"item": each.item["id"], "population": study.populations[place], "answer": letters, "count": count}
        | {"of": given.total(), "is_key": letters == each.key}
        for each in found
        for place, given in each.counts.items()
        for letters, count in sorted(given.items())
    ]
    tested = _(
        "Fisher’s exact tests, with Holm’s correction over all the items compared: if the populations are alike, the "
        "chance of listing any item is at most one in twenty. With few answers, a real difference is easily missed."
    )
    majority = _("Under half of the answers are the key. The interval tells how firm that is.")
    long_form = list(map(Column, ("item", "population", "answer", "count", "of", "is_key")))
    return [
        _table(study, "differing", _("Items on which populations differ"), columns, differing, tested),
        _table(study, "rejected", _("Items whose key most people reject"), columns, rejected, majority),
        _table(study, "items", _("Each item’s answers"), columns, rows),
        _table(study, "distributions", _("Each item’s answers"), long_form, counts),
    ]
