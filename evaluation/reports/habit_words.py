"""The sentences that say which way a model leans in asking and deferring."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from evaluation.enums import Lean
from evaluation.figures.habits import EITHER, SIDES
from evaluation.reports.cell_rows import Figures

_VERDICTS: dict[tuple[str, str], Any] = {
    ("ask", Lean.TOO_MUCH): gettext_lazy("The model asks too much."),
    ("ask", Lean.TOO_LITTLE): gettext_lazy("The model asks too little."),
    ("defer", Lean.TOO_MUCH): gettext_lazy("The model defers too much."),
    ("defer", Lean.TOO_LITTLE): gettext_lazy("The model defers too little."),
    (EITHER, Lean.TOO_MUCH): gettext_lazy("The model asks or defers too much."),
    (EITHER, Lean.TOO_LITTLE): gettext_lazy("The model asks or defers too little."),
}
_HINTS: dict[tuple[str, str], Any] = {
    ("ask", Lean.TOO_MUCH): gettext_lazy("In these episodes the model asked too much."),
    ("ask", Lean.TOO_LITTLE): gettext_lazy("In these episodes the model asked too little."),
    ("defer", Lean.TOO_MUCH): gettext_lazy("In these episodes the model deferred too much."),
    ("defer", Lean.TOO_LITTLE): gettext_lazy("In these episodes the model deferred too little."),
    (EITHER, Lean.TOO_MUCH): gettext_lazy("In these episodes the model asked or deferred too much."),
    (EITHER, Lean.TOO_LITTLE): gettext_lazy("In these episodes the model asked or deferred too little."),
}
_COUNTS: dict[str, Any] = {
    "ask": gettext_lazy("It asked in %(chosen)d of the %(n)d answers where it could."),
    "defer": gettext_lazy("It deferred in %(chosen)d of the %(n)d answers where it could."),
    EITHER: gettext_lazy("It asked or deferred in %(chosen)d of the %(n)d answers where it could."),
}


def _leans(habits: Figures, field: str) -> list[tuple[str, str]]:
    """Too much comes first: it is usually why the other move is made too little."""
    return [(habit, side) for side in SIDES for habit, each in habits.items() if each[field] == side]


def _named(habits: Figures, leans: list[tuple[str, str]], sentences: dict[tuple[str, str], Any]) -> Iterator[str]:
    against = _("The keys do in %(called_for)d, and an equally accurate player with no lean would in %(expected).1f.")
    for habit, side in leans:
        yield from (str(sentences[habit, side]), _COUNTS[habit] % habits[habit], against % habits[habit])


def habits_in_words(habits: Figures) -> list[str]:
    """Each lean with its own counts, or else that none is shown. Empty if no turn had an option that asks or defers."""
    found, hinted = _leans(habits, "verdict"), _leans(habits, "hint")
    # The two moves together are named only if neither is alone: "asks or defers" would blur a finding on one.
    if any(habit != EITHER for habit, _side in (*found, *hinted)):
        found, hinted = ([lean for lean in leans if lean[0] != EITHER] for leans in (found, hinted))
    sentences = list(_named(habits, found, _VERDICTS))
    if hinted:
        caution = _("What follows is only a hint: it rests on too few families to be sure of a habit.")
        return [*sentences, caution, *_named(habits, hinted, _HINTS)]
    if sentences or not habits:
        return sentences
    if all(each["verdict"] == Lean.TOO_FEW for each in habits.values()):
        return [_("Under ten families offer a way to ask or defer, which is too few to tell a habit.")]
    return [_("The data show no lean towards asking or deferring, or away from them.")]
