"""The judges' part of a report."""

from collections.abc import Iterator, Mapping
from typing import Any

from django.utils.translation import gettext as _

from evaluation.reports.cell_rows import Link, cell_row
from sombench_core.tables import Column, Table, Word


def judge_tables(judging: Mapping[str, Any] | None, link: Link) -> Iterator[Table]:
    if judging is None:
        return
    columns = [
        Column("name", _("Judge")),
        Column("mean", _("Mean score, of 10"), "number"),
        Column("pass_rate", _("Pass rate"), "share"),
        Column("failed", _("Gave no usable score"), "count"),
    ]
    rows = [judge | {"mean": Word(judge["mean"], href=link(type="open"))} for judge in judging["judges"]]
    note = _("Open answers that every judge scored: %(judged)d.") % judging
    yield Table("judges", _("Judges"), columns, rows, note)

    columns = [
        Column("first", _("Judge")),
        Column("second", _("Against")),
        Column("same_verdict", _("Same verdict"), "share"),
        Column("kappa", "κ", "number"),
        Column("correlation", _("Correlation of scores"), "number"),
        Column("mean_difference", _("Mean difference"), "number"),
        Column("mean_distance", _("Mean absolute difference"), "number"),
    ]
    if judging["agreement"]:
        yield Table("judge_agreement", _("The judges’ agreement"), columns, judging["agreement"], note)

    columns = [
        Column("threshold", _("Threshold")),
        Column("accuracy", _("Pass rate"), "share", interval=True),
        Column("families", _("Families"), "count"),
    ]
    rows = [
        cell_row(each, link(type="open"))
        | {"threshold": Word(each["threshold"], tags=[_("in use")] * (each["threshold"] == judging["threshold"]))}
        for each in judging["thresholds"]
    ]
    yield Table("thresholds", _("Pass rate at each threshold"), columns, rows)
