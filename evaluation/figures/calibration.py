"""The confidence that a model stated, against how often it was right."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from evaluation.enums import AnswerOutcome
from evaluation.figures.cells import Record, cell
from evaluation.figures.means import family_sums, paired_difference

BAND_WIDTH = 10  # in percent


def band_of(record: Record) -> int | None:
    """The percentage at which its band starts; 100 is in the last. None if it has no confidence or no score."""
    if record.get("confidence") is None or record["outcome"] == AnswerOutcome.UNSCORED:
        return None
    return min(int(round(record["confidence"] * 100, 6)), 99) // BAND_WIDTH * BAND_WIDTH


def _band(records: Sequence[Record]) -> dict[str, Any]:
    return {"confidence": fmean(each["confidence"] for each in records) if records else None, **cell(records)}


def calibration(records: Sequence[Record]) -> dict[str, Any]:
    """`missing` counts the answers that were read and scored, but came with no readable confidence."""
    answered = [each for each in records if each["outcome"] in (AnswerOutcome.CORRECT, AnswerOutcome.WRONG)]
    bands: dict[int, list[Record]] = defaultdict(list)
    for record in answered:
        if (start := band_of(record)) is not None:
            bands[start].append(record)
    stated = [record for band in bands.values() for record in band]
    errors = [(each["family_id"], each["confidence"] - (each["outcome"] == "correct")) for each in stated]
    return {
        "stated": _band(stated),
        "missing": len(answered) - len(stated),
        "overconfidence": paired_difference(family_sums(errors).values()),
        "brier": fmean(error**2 for _family, error in errors) if errors else None,
        "bands": [{"from": start, "to": start + BAND_WIDTH, **_band(bands[start])} for start in sorted(bands)],
    }
