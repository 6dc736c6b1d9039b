"""Accuracy in each cell of the report (a group of items, such as one paradigm), beside what guessing would score."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import multimode
from string import ascii_uppercase as LETTERS
from typing import Any, TypeVar

from annotation.item_types import type_rules
from evaluation.enums import AnswerOutcome
from evaluation.figures.means import accuracy, family_sums
from releases.layout import UNSPECIFIED

Record = Mapping[str, Any]
Cell = dict[str, Any]
R = TypeVar("R", bound=Record)

FAMILIES_TO_RANK = 10
CEILING = 0.9
SINGLE_TURN, TURNS = "single_turn", "turns"  # the two parts of a run, which are reported apart
# The report also crosses each of these with the sub-dimensions.
CROSSED = ("type", "perspective", "length", "variant")
GROUPINGS = ("dimension", "sub_dimension", "paradigm", *CROSSED)
NO_ANSWER = (AnswerOutcome.UNREADABLE.value, AnswerOutcome.REFUSED.value, AnswerOutcome.CUT_OFF.value)
_CODE_PARTS = {"dimension": 1, "sub_dimension": 2}


def value_of(record: Record, grouping: str) -> str:
    if grouping == "hardened":
        return "hardened" if record["variant"] == "hardened" else "others"
    if grouping in _CODE_PARTS:
        return ".".join((record["paradigm"] or UNSPECIFIED).split(".")[: _CODE_PARTS[grouping]])
    return record[grouping] or UNSPECIFIED


def sort_key(value: str) -> tuple[Any, ...]:
    """Codes by number, so that 1.10 follows 1.9; what has no value comes last."""
    return value == UNSPECIFIED, [part.zfill(6) for part in value.split(".")]


def grouped(records: Iterable[Record], grouping: str) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        groups[value_of(record, grouping)].append(record)
    return {value: groups[value] for value in sorted(groups, key=sort_key)}


def scored(records: Iterable[Record]) -> list[Record]:
    return [record for record in records if record["outcome"] != "unscored"]


def is_counted(item: Record, protocol: Mapping[str, Any]) -> bool:
    """A run on closed items alone plays an open turn if a closed one follows, but has it in no figure."""
    return not (protocol["closed_only"] and type_rules(item["type"]).is_judged)


def single_turn(records: Iterable[R]) -> list[R]:
    return [record for record in records if not record.get("turn")]


def turns_among(records: Iterable[R]) -> list[R]:
    return [record for record in records if record.get("turn")]


def is_right(item: Record, letters: str) -> bool:
    return bool(type_rules(item["type"]).matches(list(letters), item["key"]))


def chance_of(record: Record) -> float:
    return type_rules(record["type"]).chance(record["option_count"])


def as_shown(letters: Sequence[str], order: Sequence[int] | None) -> str:
    """The letters that these options had in the prompt, after shuffling."""
    return "".join(sorted(LETTERS[order.index(LETTERS.index(each))] for each in letters) if order else letters)


def most_common_hits(records: Sequence[Record]) -> Callable[[Record], bool] | None:
    """Whether always giving its type's most common key gets a record right. None for records without keys."""
    if any("key" not in record for record in records):
        return None
    hits = set()
    for group in grouped((record for record in scored(records) if record["key"]), "type").values():
        keys = [as_shown(record["key"], record["order"]) for record in group]
        common = min(multimode(keys))
        hits |= {id(record) for record, key in zip(group, keys, strict=True) if key == common}
    return lambda record: id(record) in hits


def cell(records: Sequence[Record], common: Callable[[Record], bool] | None = None) -> Cell:
    """`n` counts answers, which are the items times the repeats."""
    outcomes, counted = Counter(record["outcome"] for record in records), scored(records)
    figures = accuracy(family_sums((each["family_id"], each["outcome"] == "correct") for each in counted).values())
    return {
        "n": len(records),
        "items": len({record["id"] for record in records}),
        "scored": len(counted),
        "correct": outcomes["correct"],
        **figures,
        "ranked": figures["families"] >= FAMILIES_TO_RANK,
        **{name: outcomes[name] for name in NO_ANSWER},
        "chance": math.fsum(map(chance_of, counted)) / len(counted) if counted else None,
        "most_common": sum(map(common, counted)) / len(counted) if counted and common else None,
    }


def matrix(records: Sequence[Record]) -> dict[str, Any]:
    common = most_common_hits(records)

    def cells(among: Sequence[Record], grouping: str) -> dict[str, Cell]:
        return {value: cell(group, common) for value, group in grouped(among, grouping).items()}

    subs = grouped(records, "sub_dimension")
    by = {grouping: cells(records, grouping) for grouping in (*GROUPINGS, "hardened")}
    crossed = {grouping: {sub: cells(group, grouping) for sub, group in subs.items()} for grouping in CROSSED}
    candidates = [({"sub_dimension": sub}, each) for sub, each in by["sub_dimension"].items()] + [
        ({"sub_dimension": sub, grouping: value}, each)
        for grouping, rows in crossed.items()
        for sub, row in rows.items()
        for value, each in row.items()
        if value != UNSPECIFIED
    ]
    near_ceiling = [{"where": where, **each} for where, each in candidates if (each["accuracy"] or 0) >= CEILING]
    return {"overall": cell(records, common), "by": by, "crossed": crossed, "near_ceiling": near_ceiling}
