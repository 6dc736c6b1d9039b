"""Reading the five marks out of a judge's reply. The form may be loose, but there must be only one set of marks."""

import re
from collections.abc import Iterator
from typing import Any

from evaluation.asking.reading import READER_VERSION
from evaluation.asking.rubric import Marks
from gateway.structured import json_objects, read_object, validated
from sombench_core.reading.choices import INVISIBLE
from sombench_core.reading.reasoning import without_reasoning
from sombench_core.text import to_json

# Objects are counted by their keys, so that a broken one, or one with other quotes, counts too.
_KEY = re.compile(r"""(scores|reasons)[\\"'”’ ]{0,4}[:：=]\s{0,20}[\[{"'“\\]""", re.I)
_MARK = re.compile(r"(?<![0-9])[012](?![0-9])")
_FENCE = re.compile(r"\A```(?:json)?|```\Z", re.I)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)


def _keys(text: str) -> list[str]:
    return [key.lower() for key in _KEY.findall(text)]


def _whole_number(mark: Any) -> Any:
    """2.0 and "2" are 2."""
    return int(float(mark)) if type(mark) in (str, float) and re.fullmatch(r"[0-9](\.0+)?", str(mark)) else mark


def _marks_in(reply: str, answer: str) -> Marks:
    text = INVISIBLE.sub("", without_reasoning(reply))
    objects = [{name.lower(): value for name, value in each.items()} for each in json_objects(text)]
    if not objects:
        raise ValueError("The reply holds no valid JSON object.")
    found = next((each for each in objects if "scores" in each), objects[-1])
    # What the reasons quote, inside their own string, is no second object.
    keys, quoted = _keys(text), _keys(" ".join(_strings(found)))
    if any(keys.count(key) - quoted.count(key) > 1 for key in ("scores", "reasons")):
        raise ValueError("The reply holds more than one object with scores. Send only your own, once.")
    bare = _FENCE.sub("", text).strip()
    if "scores" in _keys(INVISIBLE.sub("", answer)) and not (bare.startswith("{") and bare.endswith("}")):
        raise ValueError("The answer has scores of its own, so send your object with no text around it.")
    # Marks after the object may correct it, or be the judge's own beside an echo of the format.
    if _MARK.search(text.rpartition("}")[2]):
        raise ValueError("There are more marks after the object. Send only the object, with your final scores.")
    reasons, scores = found.get("reasons", ""), found.get("scores")
    marks = {
        "reasons": reasons if isinstance(reasons, str) else to_json(reasons),
        "scores": list(map(_whole_number, scores)) if isinstance(scores, list) else scores,
    }
    return validated(Marks, marks)


def usable_marks(reply: str, *, answer: str, reader: int = READER_VERSION) -> Marks:
    """Raises ValueError with the reason to ask again. For reader 1, the old rules must read the same marks."""
    marks = _marks_in(reply, answer)
    if reader == 1 and marks != read_object(Marks, reply):
        raise ValueError("The object must fit the schema exactly.")
    return marks


def read_marks(reply: str, *, answer: str = "", reader: int = READER_VERSION) -> Marks | None:
    """A stored reply, as that version of the rules reads it."""
    try:
        return read_object(Marks, reply) if reader == 1 else _marks_in(reply, answer)
    except ValueError:
        return None
