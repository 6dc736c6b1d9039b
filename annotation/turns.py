"""The rules of an episode's turns, on records and contents. Pure."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from string import ascii_uppercase as LETTERS
from typing import Any, TypeVar

from django.utils.translation import gettext as _

from annotation.enums import Skill
from annotation.item_types import type_rules
from annotation.item_types.base import TypeRules
from sombench_core.errors import Invalid
from sombench_core.text import clean_list, clean_text

FEWEST_TURNS, MOST_TURNS = 2, 12
TURN_FIELDS = ("turn", "event", "reactions", "skill", "moves")

Fields = Mapping[str, Any]
F = TypeVar("F", bound=Fields)


def _skill(value: object, name: str) -> str:
    text = clean_text(value, name)
    if text and text not in Skill.values:
        names = {"value": text[:40], "allowed": ", ".join(Skill.values)}
        raise Invalid({name: _("“%(value)s” isn't one of: %(allowed)s.") % names})
    return text


def empty_reaction(place: int) -> str:
    return _("The reaction to option %(letter)s is empty.") % {"letter": LETTERS[place]}


def _reactions(value: object, rules: TypeRules, option_count: int) -> list[str]:
    reactions = [clean_text(text, "reactions") for text in clean_list(value, "reactions")]
    counts = {"options": option_count, "reactions": len(reactions)}
    if rules.reacts_to_each_option and len(reactions) != option_count:
        message = _(
            "A single choice needs one reaction for each option. Options: %(options)d. Reactions: %(reactions)d."
        )
        raise Invalid({"reactions": message % counts})
    if rules.reacts_to_each_option and "" in reactions:
        raise Invalid({"reactions": empty_reaction(reactions.index(""))})
    if not rules.reacts_to_each_option and (len(reactions) != 1 or not reactions[0]):
        raise Invalid({"reactions": _("A turn of this type needs exactly one reaction, which follows any answer.")})
    return reactions


def _moves(value: object, option_count: int) -> list[str | None]:
    moves = [_skill(each, "moves") or None for each in clean_list(value, "moves")]
    if any(moves) and len(moves) != option_count:
        raise Invalid(
            {"moves": _("Give one move for each option, with an empty one where it shows no skill, or none.")}
        )
    return moves if any(moves) else []


def clean_each(**cleaners: Callable[[], Any]) -> dict[str, Any]:
    """Their results by name. One refusal names the faults of all, so that a form marks them at once."""
    cleaned: dict[str, Any] = {}
    faults: dict[str, str] = {}
    for name, clean in cleaners.items():
        try:
            cleaned[name] = clean()
        except Invalid as invalid:
            faults |= invalid.fields
    if faults:
        raise Invalid(faults)
    return cleaned


def clean_turn(values: Fields, rules: TypeRules, option_count: int) -> dict[str, Any]:
    """The `TURN_FIELDS` of a content, or nothing for a plain item. The story may stand in for the first event."""
    turn = values.get("turn")
    if turn is None:
        for name in TURN_FIELDS:
            if values.get(name):
                raise Invalid({name: _("Only a turn of an episode has this.")})
        return {}
    if type(turn) is not int or not 1 <= turn <= MOST_TURNS:
        raise Invalid({"turn": _("A turn is a whole number from 1 to %(most)d.") % {"most": MOST_TURNS}})
    return {"turn": turn} | clean_each(
        event=lambda: clean_text(values.get("event"), "event", required=turn > 1),
        reactions=lambda: _reactions(values.get("reactions"), rules, option_count),
        skill=lambda: _skill(values.get("skill"), "skill"),
        moves=lambda: _moves(values.get("moves"), option_count),
    )


def order_fault(turns: Iterable[int]) -> tuple[int, str] | None:
    """The first number that keeps these from being 1, 2, 3 and so on, with what to say of it."""
    for expected, turn in enumerate(sorted(turns), 1):
        if turn < expected:
            return turn, _("This episode would have turn %(turn)d twice.") % {"turn": turn}
        if turn > expected:
            numbers = {"turn": turn, "missing": expected}
            return turn, _("This episode would have turn %(turn)d but no turn %(missing)d.") % numbers
    return None


def reaction_to(turn: Fields, answer: Sequence[str] | str) -> str:
    """What the others say or do after a clean answer. Its letters are those of the stored order."""
    chosen = LETTERS.index(answer[0]) if type_rules(turn["type"]).reacts_to_each_option else 0
    return str(turn["reactions"][chosen])


def episodes_in(records: Iterable[F]) -> dict[str, list[F]]:
    """The turns among these records, by scenario and in order. A record from before episodes has no `turn`."""
    episodes: dict[str, list[F]] = {}
    for record in records:
        if record.get("turn"):
            episodes.setdefault(record["scenario_id"], []).append(record)
    return {scenario: sorted(turns, key=lambda each: each["turn"]) for scenario, turns in episodes.items()}
