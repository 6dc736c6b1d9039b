"""A turn's number, event, reactions, skill and moves, as a file gives them."""

import re
from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.importing.options import hinted
from annotation.importing.parsing.columns import Columns
from annotation.importing.parsing.field_labels import code_of
from annotation.importing.parsing.findings import RowFindings
from annotation.importing.parsing.layouts import LIST_START, split_options, structure_in
from annotation.importing.parsing.options_and_keys import (
    UNCLEAR_LETTERS,
    WRITTEN_ORDER,
    Values,
    as_list,
    by_letter,
    cell_text,
    fold,
    label_of,
    without_label,
)
from annotation.item_types import type_rules
from annotation.turns import MOST_TURNS, TURN_FIELDS, empty_reaction
from sombench_core.errors import Invalid

_CHINESE_NUMBERS = ("一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二")
_NUMBER = re.compile(r"(?:turn|回合|第)?\s*(?:([0-9]{1,4})(?:\.0*)?|([一-鿿]{1,2}?))\s*(?:回合|轮)?", re.IGNORECASE)
_NO_MOVE = ("-", "–", "—", "/", "无", "none", "null")


def is_empty(cell: Any) -> bool:
    return cell in (None, [], {}) or (isinstance(cell, str) and cell.strip() in ("", "[]"))


def _number(value: Any, *, exported: bool) -> int:
    found = _NUMBER.fullmatch(fold(str(value)))
    if found and found[2] in _CHINESE_NUMBERS:
        return _CHINESE_NUMBERS.index(found[2]) + 1
    if found and found[1] and 1 <= int(found[1]) <= MOST_TURNS:
        return int(found[1])
    message = _("A turn is a whole number from 1 to %(most)d.") % {"most": MOST_TURNS}
    advice = hinted(_("If the column means something else, leave it out."), "--map turn=")
    raise Invalid({"turn": message if exported else f"{message} {advice}"})


def _given(values: Values, field: str) -> Any:
    """The field's own cell, or its columns for each option as an object by letter."""
    value = values.get(field)
    lettered = {letter: cell for letter in LETTERS if not is_empty(cell := values.get(f"{field}.{letter}"))}
    if lettered and not is_empty(value):
        raise Invalid({field: _("This is given both in one column and in a column for each option. Keep one.")})
    if isinstance(value, str) and isinstance(value := structure_in(value), str) and LIST_START.match(value):
        raise Invalid({field: _("This starts like a list, but isn’t valid JSON. Mend it, or write one on each line.")})
    return lettered or ([] if is_empty(value) else value)


def _lettered(entries: list[Any], field: str) -> Any:
    """Texts such as `B. …` as an object by letter, if all are like that."""
    labels = [label_of(entry.strip()) if isinstance(entry, str) else "" for entry in entries]
    if labels and all(labels) and len(set(labels)) == len(labels):
        return {label: without_label(entry.strip()) for label, entry in zip(labels, entries, strict=True)}
    # One "A：好的" among plain texts is someone who speaks.
    if sum(map(bool, labels)) > 1:
        raise Invalid({field: _("Give each of these the letter of its own option, or give none a letter.")})
    return entries


def _for_each_option(given: Any, field: str, values: Values, count: int) -> list[Any]:
    """In the order of the stored options, which may not be the one in which the row wrote them."""
    order = values.get(WRITTEN_ORDER)
    if isinstance(given, dict) and not values.get(UNCLEAR_LETTERS):
        entries = by_letter(given, field)
        return entries + [""] * (count - len(entries))
    if isinstance(given, dict) or (given and order == []):
        message = _("It is unclear which option each of these belongs to. Write the options in the order A, B, C.")
        raise Invalid({field: message})
    entries = as_list(given)
    return [entries[index] for index in order] if order and len(entries) == len(order) else entries


def _column(values: Values, field: str, place: int) -> str:
    """The field to blame for one option's entry: that option's own column, if the entry comes from one."""
    own = f"{field}.{LETTERS[place : place + 1]}"
    return own if own in values and is_empty(values.get(field)) else field


def _reactions(values: Values, item_type: str, count: int, *, exported: bool) -> list[str]:
    given = _given(values, "reactions")
    if not type_rules(item_type).reacts_to_each_option:
        if not isinstance(given, dict):
            return [cell_text(each, "reactions") for each in as_list(given)]
        # In a column for each option, the one reaction may stand once or in all of them.
        return list(dict.fromkeys(cell_text(each, "reactions") for each in given.values()))
    if isinstance(given, str):
        given = _lettered(as_list(split_options(given, in_table=True)), "reactions")
    elif isinstance(given, list) and not exported:
        given = _lettered(given, "reactions")
    reactions = [cell_text(each, "reactions") for each in _for_each_option(given, "reactions", values, count)]
    if given and len(reactions) == count and "" in reactions:
        place = reactions.index("")
        raise Invalid({_column(values, "reactions", place): empty_reaction(place)})
    return reactions


def _moves(values: Values, count: int) -> list[str]:
    given = _given(values, "moves")
    if isinstance(given, str):
        split = split_options(given, in_table=True)
        given = split if isinstance(split, list) else re.split("[,，、;；]", given)
    given = _lettered(given, "moves") if isinstance(given, list) else given
    texts = (cell_text(each, "moves") for each in _for_each_option(given, "moves", values, count))
    return [
        "" if fold(text).lower() in _NO_MOVE else code_of(text, _column(values, "moves", place), like="skill")
        for place, text in enumerate(texts)
    ]


def _names(values: Values) -> Iterator[str]:
    return (name for name in list(values) if name.partition(".")[0] in TURN_FIELDS)


def read_turn(
    values: Values, answer_fields: Values | None, columns: Columns, findings: RowFindings
) -> tuple[Values, list[str]]:
    """The turn's fields; or none, and those of their columns that are extra fields of a plain item.

    `answer_fields` is None where the row's options are at fault.
    """
    if not columns.holds("turn"):
        return {}, []
    if is_empty(values["turn"]):
        filled = [name for name in _names(values) if not is_empty(values[name])]
        if filled and columns.exported:
            findings.faults.setdefault(filled[0], _("Only a turn of an episode has this."))
        return {}, [columns.fields[name] for name in filled if name in columns.fields]
    turn: Values = {}
    with findings:
        turn["turn"] = _number(values["turn"], exported=columns.exported)
    with findings:
        turn["event"] = cell_text(values["event"], "event")
    with findings:
        turn["skill"] = code_of(values.get("skill"), "skill")
    if answer_fields:
        rules = type_rules(answer_fields["type"])
        count = len(rules.fixed_options["zh"] if rules.fixed_options else answer_fields["options"])
        with findings:
            turn["reactions"] = _reactions(values, rules.code, count, exported=columns.exported)
        with findings:
            turn["moves"] = _moves(values, count)
    # Columns for each option state their field, even when they are empty.
    values |= {name.partition(".")[0]: None for name in _names(values) if "." in name}
    return turn if answer_fields and not any(_names(findings.faults)) else {}, []
