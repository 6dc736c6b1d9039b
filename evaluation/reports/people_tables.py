"""People's rows beside the models', for a report or a leaderboard."""

from collections.abc import Sequence

from django.urls import reverse
from django.utils.translation import gettext as _

from evaluation.reports.cell_rows import Figures, estimate
from sombench_core.intervals import Estimate
from sombench_core.tables import Column, Table, Word


def _people(group: Figures) -> Word:
    if group["kind"] == "reviewers":
        scripted = _("Scripted accounts gave %(scripted)d of these answers") % group
        tags = [_("Biased upward"), *([scripted] if group["scripted"] else [])]
        return Word("reviewers", _("Reviewers’ blind answers"), tags=tags)
    label = f"{group['name']} · {group['population'] or _('All those shown')}"
    return Word(label, label, reverse("study-report", args=[group["study"]]), [_("Simulated")] * group["simulated"])


def people_tables(groups: Sequence[Figures], name: str, *, on_turns: bool = False) -> list[Table]:
    """Each group's own row, then the models' on its items."""
    rows = []
    for group in groups:
        people = _people(group)
        own = {"group": people, "model": Word(None, _("These people"))}
        rows.append({**group, **own, "accuracy": estimate(group), "difference": Word(Estimate(), "")})
        for each in group["models"]:
            model = {"group": Word(people.value, ""), "model": each["model"], "people": Word(None, "")}
            difference = estimate(each["less_people"], "difference")
            rows.append({**group, **model, "accuracy": estimate(each), "difference": difference})
    columns = [
        Column("group", _("Population")),
        Column("model", _("Who answered")),
        *map(Column, ("kind", "study", "population", "simulated", "scripted", "biased_upward")),
        Column("accuracy", _("Accuracy"), "share", interval=True),
        Column("difference", _("Model less people, in points"), "points", interval=True),
        Column("people", _("Head count"), "count"),
        Column("items", _("Items"), "count"),
        Column("families", _("Families"), "count"),
    ]
    note = _(
        "Under each group of people, the models are scored again on just the closed items that the group answered. "
        "Reviewers’ answers decided which items were released, so they overstate what people score."
    )
    title = _("People and models on the same turns") if on_turns else _("People and models on the same items")
    return [Table(name, title, columns, rows, note)] if rows else []
