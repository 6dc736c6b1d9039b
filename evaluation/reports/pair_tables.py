"""The report's tables on controls, and on pairs whose key flips or stays."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from evaluation.reports.cell_rows import Figures, Link, estimate, size_tags
from evaluation.reports.labels import in_reading_order, value_label, value_word
from sombench_core.tables import Column, Table, Word


def _sizes() -> list[Column]:
    return [Column("pairs", _("Pairs"), "count"), Column("n"), Column("families", _("Families"), "count")]


def _control_shares() -> dict[str, str]:
    return {
        "hits": _("Hits"),
        "false_alarms": _("False alarms"),
        "both_right": _("Right on both"),
        "no_answer": _("No answer on the control"),
    }


def _pair_shares() -> dict[str, str]:
    return {
        "parent_right": _("Right on the parent"),
        "variant_right": _("Right on the rewrite"),
        "both_right": _("Right on both"),
    }


def _share(cell: Figures, href: str) -> Word:
    return Word(estimate(cell, "share"), href=href)


def _groups(report: Figures) -> Iterator[tuple[str, str, Figures]]:
    by_kind = report.get("key_pairs") or {}
    for kind in in_reading_order("variant", by_kind):
        for change, group in by_kind[kind].items():
            yield kind, change, group


def _controls_table(found: Figures, link: Link) -> Table:
    pairs, difference = {"control_pair": "all"}, found["hits_minus_false_alarms"]
    row = {
        **found,
        "hits": _share(found["hits"], link(**pairs, parent_of="control")),
        **{name: _share(found[name], link(**pairs, variant="control")) for name in ("false_alarms", "no_answer")},
        "both_right": _share(found["both_right"], link(**pairs)),
        "hits_minus_false_alarms": Word(estimate(difference, "difference"), tags=size_tags(difference)),
    }
    columns = [Column(name, label, "share", interval=True) for name, label in _control_shares().items()]
    columns.insert(2, Column("hits_minus_false_alarms", _("Difference, in points"), "points", interval=True))
    note = _(
        "Closed items whose control has another key. A hit is the phenomenon’s answer where it is present; a false "
        "alarm is the same answer on the control, where it is absent. A model that goes by the template has as many "
        "false alarms as hits."
    )
    return Table("controls", _("Controls: hits against false alarms"), [*columns, *_sizes()], [row], note)


def _key_pairs_table(report: Figures, link: Link) -> Table:
    rows = []
    for kind, change, group in _groups(report):
        pairs = {"key_pair": f"{kind}.{change}"}
        sides = {"parent_right": {"parent_of": kind}, "variant_right": {"variant": kind}, "both_right": {}}
        shares = {name: _share(group[name], link(**pairs, **side)) for name, side in sides.items()}
        key = Word(change, value_label("key_change", change, {}), tags=size_tags(group))
        rows.append({**group, **shares, "variant": value_word("variant", kind, {}), "key": key})
    shown = [Column(name, label, "share", interval=True) for name, label in _pair_shares().items()]
    columns = [Column("variant", _("Variant")), Column("key", _("Key")), *shown, *_sizes()]
    note = _("Where the key stays, giving the same answer twice can be right on both. Where it flips, it can’t.")
    return Table("key_pairs", _("Pairs whose key flips, and pairs whose key stays"), columns, rows, note)


def pair_tables(report: Figures, link: Link) -> Iterator[Table]:
    """None for a report of an earlier version, or in the public form."""
    if report.get("controls"):
        yield _controls_table(report["controls"], link)
    if report.get("key_pairs"):
        yield _key_pairs_table(report, link)


def long_rows(report: Figures) -> Iterator[dict[str, Any]]:
    """For the CSV of every cell. The figure is in `share`, since most of these aren't an accuracy."""

    def row(by: str, value: str, label: str, group: Figures, cell: Figures, figure: str = "share") -> dict[str, Any]:
        sizes = {name: group[name] for name in ("pairs", "n", "families")}
        share = {"share": estimate(cell, figure), "stderr": cell["stderr"], "ranked": not size_tags(group)}
        return {"by": by, "value": value, "label": label, **sizes, **share}

    if found := report.get("controls"):
        for name, label in _control_shares().items():
            yield row("controls", name, label, found, found[name])
        name = "hits_minus_false_alarms"
        yield row("controls", name, _("Hits minus false alarms"), found, found[name], "difference")
    for kind, change, group in _groups(report):
        about = value_label("key_pair", f"{kind}.{change}", {})
        for name, label in _pair_shares().items():
            yield row("key_pairs", f"{kind}.{change}.{name}", f"{about} · {label}", group, group[name])
