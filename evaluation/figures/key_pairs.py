"""Pairs of an item and its rewrite, by whether the key flips; and on controls, hits against false alarms."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from annotation.enums import Variant
from evaluation.enums import KeyChange
from evaluation.figures.cells import Record, scored
from evaluation.figures.means import accuracy, family_sums, paired_difference

AnswerPair = tuple[Record, Record]  # on the parent and on its rewrite, in the same repeat


def answer_pairs(records: Sequence[Record]) -> Iterator[AnswerPair]:
    """Both answers are scored. A hardened variant was chosen for being failed, so it is in no pair."""
    answers = {(record["id"], record["repeat"]): record for record in scored(records)}
    for record in answers.values():
        if record["variant"] != Variant.HARDENED and (parent := answers.get((record["rewrite_of"], record["repeat"]))):
            yield parent, record


def is_control_pair(variant: Record) -> bool:
    """A closed control whose key isn't its parent's. A judge's score doesn't say which answer was given."""
    return variant["variant"] == Variant.CONTROL and bool(variant["key"]) and variant["key_change"] == KeyChange.FLIPS


def _right(record: Record) -> bool:
    return record["outcome"] == "correct"


def _share(pairs: Sequence[AnswerPair], happened: Iterable[bool]) -> dict[str, Any]:
    figures = accuracy(family_sums(zip(_families(pairs), happened, strict=True)).values())
    return {"share": figures.pop("accuracy"), **figures}


def _families(pairs: Sequence[AnswerPair]) -> list[str]:
    return [variant["family_id"] for _parent, variant in pairs]


def _sizes(pairs: Sequence[AnswerPair]) -> dict[str, int]:
    items = {variant["id"] for _parent, variant in pairs}
    return {"pairs": len(items), "n": len(pairs), "families": len(set(_families(pairs)))}


def _controls(pairs: Sequence[AnswerPair]) -> dict[str, Any]:
    hits = [_right(parent) for parent, _control in pairs]
    alarms = [control["answer"] == control["parent_key"] for _parent, control in pairs]
    differences = (hit - alarm for hit, alarm in zip(hits, alarms, strict=True))
    return {
        **_sizes(pairs),
        "hits": _share(pairs, hits),
        "false_alarms": _share(pairs, alarms),
        "hits_minus_false_alarms": paired_difference(
            family_sums(zip(_families(pairs), differences, strict=True)).values()
        ),
        "both_right": _share(pairs, (all(map(_right, pair)) for pair in pairs)),
        # These are no false alarms, so a model that says nothing would otherwise look careful.
        "no_answer": _share(pairs, (not control["answer"] for _parent, control in pairs)),
    }


def _accuracies(pairs: Sequence[AnswerPair]) -> dict[str, Any]:
    return {
        **_sizes(pairs),
        "parent_right": _share(pairs, (_right(parent) for parent, _variant in pairs)),
        "variant_right": _share(pairs, (_right(variant) for _parent, variant in pairs)),
        "both_right": _share(pairs, (all(map(_right, pair)) for pair in pairs)),
    }


def key_pairs(records: Sequence[Record]) -> dict[str, Any]:
    """Both are None for records without keys, as in the public form: they would tell which items share a key."""
    if any("key" not in record for record in records):
        return {"controls": None, "key_pairs": None}
    pairs = list(answer_pairs(records))
    by_kind: dict[str, dict[str, list[AnswerPair]]] = defaultdict(lambda: defaultdict(list))
    for parent, variant in pairs:
        by_kind[variant["variant"]][variant["key_change"]].append((parent, variant))
    controls = [(parent, variant) for parent, variant in pairs if is_control_pair(variant)]
    return {
        "controls": _controls(controls) if controls else None,
        "key_pairs": {
            kind: {change: _accuracies(groups[change]) for change in KeyChange.values if change in groups}
            for kind, groups in sorted(by_kind.items())
        },
    }
