"""A study's report as tables. Pages, CSV and the API all show these, so they all withhold the same figures."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.urls import reverse
from django.utils.safestring import SafeString
from django.utils.translation import gettext as _

from accounts.models import User
from annotation.enums import Skill, Via
from annotation.keys import reveal
from annotation.taxonomy.tree import reader_language, taxonomy_records
from evaluation.figures.cells import is_right
from evaluation.models import Study
from evaluation.runs.item_sets import revision_id
from evaluation.studies.episode_figures import TURNS, WHOLE, episode_figures
from evaluation.studies.figures import figures
from evaluation.studies.findings import ItemFinding, findings
from evaluation.studies.progress import exclusions_table, with_simulated
from evaluation.studies.small_groups import counted_answers, counted_turns, without_small_groups
from sombench_core.charts import Point, calibration_chart
from sombench_core.intervals import wilson
from sombench_core.tables import Column, Table, Word


def _has_episodes(study: Study) -> bool:
    return any("turn" in item for item in study.items)


class StudyReport:
    def __init__(self, study: Study) -> None:
        self.study, self.answers = study, counted_answers(study)
        self.shown = without_small_groups(self.answers, study.items)
        self.cells, self.bands = figures(self.shown, study.items)
        self.episode_cells, self.turns_withheld = episode_figures(counted_turns(study), study.items)

    def summary(self) -> dict[str, Any]:
        """Counts that name no item."""
        found = findings(self.answers, self.study.items)
        shown = {*self.shown, *(cell["population"] for cell in self.episode_cells)}
        return {
            "not_shown": [label for place, label in enumerate(self.study.populations) if place not in shown],
            "answers_withheld": self.shown != self.answers,
            "turns_withheld": self.turns_withheld,
            "items_shown": len(found),
            "items_compared": sum(each.p is not None for each in found),
            "items_differing": sum(each.differs for each in found),
            "items_rejected": sum(each.rejected for each in found),
        }

    def _named(self, row: dict[str, Any]) -> dict[str, Any]:
        place = row["population"]
        population = Word(None, _("All those shown")) if place is None else self.study.populations[place]
        return row | {"population": population}

    def _episode_tables(self) -> list[Table]:
        if not _has_episodes(self.study):
            return []
        totals = {TURNS: _("Each turn"), WHOLE: _("Whole episodes")}
        labels = totals | dict(Skill.choices)
        rows, skills = [], []
        for cell in map(self._named, self.episode_cells):
            word = Word(cell["measure"], labels[cell["measure"]])
            if cell["measure"] in totals:
                rows.append(cell | {"measure": word})
            else:
                skills.append(cell | {"skill": word})
        population = Column("population", _("Population"))
        columns = [
            Column("accuracy", _("Accuracy"), "share", interval=True),
            Column("chance", _("Chance"), "share"),
            Column("participants", _("Participants"), "count"),
            Column("answers", _("Answers"), "count"),
            Column("families", _("Families"), "count"),
        ]
        note = _(
            "Only episodes that were played to the end count, and only their closed turns. A whole episode is right "
            "if all of those are. None of this is in the figures for single-turn items."
        )
        measure, skill = Column("measure", _("What is counted")), Column("skill", _("Skill"))
        return [
            Table("episodes", _("Episodes, by population"), [population, measure, *columns], rows, note),
            Table("skills", _("Episodes, by population and skill"), [population, skill, *columns], skills),
        ]

    def tables(self) -> list[Table]:
        """None of them holds a key."""
        nodes = taxonomy_records(self.study.project)
        names = {node["code"]: f"{node['code']} {node[reader_language()]['name']}" for node in nodes}
        totals, parts = [], []
        for cell in map(self._named, self.cells):
            if code := cell["dimension"]:
                parts.append(cell | {"dimension": Word(code, names.get(code, _("Not given")))})
            else:
                totals.append(cell)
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
        across = [population, Column("dimension", _("Dimension"))]
        levels = [population, Column("confidence", _("Stated confidence"), "share"), accuracy, *sizes]
        merged = _("A level of confidence that under five people used is merged with its neighbour.")
        return with_simulated(
            self.study,
            Table("populations", _("By population"), [population, *columns], totals, note),
            Table("dimensions", _("By population and dimension"), [*across, *columns], parts),
            Table("calibration", _("Confidence against accuracy"), levels, list(map(self._named, self.bands)), merged),
            exclusions_table(self.study),
            *self._episode_tables(),
        )

    def charts(self) -> list[tuple[str, SafeString]]:
        curves: dict[str, list[Point]] = {}
        for band in self.bands:
            label = self.study.populations[band["population"]]
            curves.setdefault(label, []).append(Point(band["confidence"], *band["accuracy"]))
        title, axes = _("Confidence against accuracy"), (_("Stated confidence"), _("Accuracy"))
        return [(label, calibration_chart(f"{title}: {label}", points, axes)) for label, points in curves.items()]


def _spread(counts: Counter[str]) -> str:
    return " · ".join(f"{letters} {count}" for letters, count in sorted(counts.items()))


def item_tables(
    study: Study, found: Sequence[ItemFinding], viewer: User, turns: Sequence[ItemFinding] = ()
) -> list[Table]:
    """They hold keys, so the viewer's sight of those is recorded."""
    records = reveal(viewer=viewer, revision_ids=[revision_id(each.item) for each in (*found, *turns)], via=Via.RELEASE)
    # Many turns ask only "What do you say?", so the event tells them apart.
    questions = {record["id"]: f"{record['event']} {record['question']}".strip() for record in records}

    def about(each: ItemFinding) -> dict[str, Any]:
        pk, everyone = each.item["id"], each.everyone
        parts = (f"{study.populations[place]}: {_spread(counts)}" for place, counts in each.counts.items())
        tags = [_("Populations differ")] * each.differs + [_("Key rejected")] * each.rejected
        return {
            "item": Word(pk, questions[pk], reverse("item", args=[pk]), tags),
            "key": "".join(each.item["key"]),
            "accuracy": wilson(each.right, everyone.total()),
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
        | {"of": given.total(), "is_key": is_right(each.item, letters)}
        for each in (*found, *turns)
        for place, given in each.counts.items()
        for letters, count in sorted(given.items())
    ]
    tested = _(
        "Fisher’s exact tests, with Holm’s correction over all the items compared: if the populations are alike, the "
        "chance of listing any item is at most one in twenty. With few answers, a real difference is easily missed."
    )
    majority = _("Under half of the answers are the key. The interval tells how firm that is.")
    long_form = list(map(Column, ("item", "population", "answer", "count", "of", "is_key")))
    turn_rows = [about(each) | {"turn": each.item["turn"]} for each in turns]
    apart = _("Turns are tested among themselves, apart from the single-turn items.")
    of_turns = Table(
        "turns", _("Each turn’s answers"), [*columns, Column("turn", _("Turn"), "count")], turn_rows, apart
    )
    return with_simulated(
        study,
        Table("differing", _("Items on which populations differ"), columns, differing, tested),
        Table("rejected", _("Items whose key most people reject"), columns, rejected, majority),
        Table("items", _("Each item’s answers"), columns, rows),
        Table("distributions", _("Each item’s answers"), long_form, counts),
        *([of_turns] if _has_episodes(study) else []),
    )
