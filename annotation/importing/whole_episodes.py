"""An import takes an episode whole or not at all: its turns run 1, 2, 3 and so on, and none of its rows is bad."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from django.utils.translation import gettext as _

from annotation.importing.files import BadRow, RowError
from annotation.importing.parsing.rows import ImportRow
from annotation.models import Item
from annotation.turns import FEWEST_TURNS, order_fault
from sombench_core.errors import Invalid


class BadEpisodes:
    """The episodes that have a bad row. Such a row may be unreadable, so they are known by scenario_id or story."""

    def __init__(self, bad_rows: Iterable[BadRow]) -> None:
        self._named: dict[str, RowError] = {}
        self._unnamed: dict[str, RowError] = {}  # by story
        self._all: dict[str, RowError] = {}  # by story
        for problem, scenario_id, story, _row in bad_rows:
            (self._named if scenario_id else self._unnamed).setdefault(scenario_id or story, problem)
            self._all.setdefault(story, problem)

    def problem_beside(self, row: ImportRow) -> RowError | None:
        if not row.item.turn:
            return None
        name, story = row.ids["scenario_id"], row.scenario.story
        return self._named.get(name) or (self._unnamed if name else self._all).get(story)


def skipped_with(row: ImportRow, problem: RowError) -> RowError:
    place = RowError(problem.file, problem.line, "", "", problem.sheet).place
    message = _("An episode is imported whole or not at all, so this turn is skipped because of %(place)s.")
    return RowError(row.file, row.line, row.entry, message % {"place": place}, row.sheet)


def how_to_drop_a_turn() -> str:
    return _(
        "Deleting a row doesn't remove its turn from the bank. To drop a middle turn, give its row the last number, "
        "renumber the others and import them. Then discard that turn on its page."
    )


def _advice(number: int, turns: list[Item], *, in_bank: bool) -> list[str]:
    """For a gap before this number, or its repeat."""
    holders = [item for item in turns if item.current.turn == number]
    if len(holders) == 1:
        advice = [_("Add the missing turn's row, or renumber the later turns so that none is skipped.")]
    elif not any(item._state.adding for item in holders):
        advice = [how_to_drop_a_turn()]
    else:
        advice = [_("To change a turn that is in the bank, edit its row in an export.")] if in_bank else []
        advice.append(_("Episodes with the same story each need a scenario_id of their own."))
    if not any(item.current.turn == 1 for item in turns):
        advice.append(_("The rows of one episode have the same story, or the same scenario_id."))
    return advice


def _order_fault(turns: list[Item], rows: list[ImportRow], *, in_bank: bool) -> tuple[ImportRow, str] | None:
    numbers = [item.current.turn or 0 for item in turns]
    if fault := order_fault(numbers):
        number, message = fault
        message = " ".join([message, *_advice(number, turns, in_bank=in_bank)])
        return next((row for row in reversed(rows) if row.item.turn == number), rows[0]), message
    if len(turns) < FEWEST_TURNS and turns[0]._state.adding:
        message = _("This is the episode's only turn, and it needs at least %(fewest)d.") % {"fewest": FEWEST_TURNS}
        return rows[0], message + " " + _("The rows of one episode have the same story, or the same scenario_id.")
    return None


def order_faults(
    touched: Iterable[Item], row_of: Mapping[str, ImportRow], stored: Mapping[str, list[Item]], bad: BadEpisodes
) -> Iterator[BadRow]:
    """One for each episode that would have a gap, a repeat or a lone turn. A bad row's own gap is no news."""
    episodes: dict[str, list[Item]] = defaultdict(list)
    for item in touched:
        if item.current.turn:
            episodes[item.scenario_id].append(item)
    for scenario_id, items in episodes.items():
        rows = [row_of[item.pk] for item in items if item.pk in row_of]
        turns = list({item.pk: item for item in [*stored[scenario_id], *items]}.values())
        if not any(map(bad.problem_beside, rows)) and (
            fault := _order_fault(turns, rows, in_bank=bool(stored[scenario_id]))
        ):
            yield fault[0].refused(Invalid({"turn": fault[1]}))
