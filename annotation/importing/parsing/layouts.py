"""Other layouts of options and keys, turned into a list of options and a key that `options_and_keys` can read."""

import ast
import hashlib
import re
import warnings
from itertools import pairwise
from typing import Any

from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.enums import ItemType
from annotation.importing.parsing.options_and_keys import (
    UNCLEAR_LETTERS,
    WRITTEN_ORDER,
    Values,
    as_list,
    cell_text,
    fold,
    label_of,
    without_label,
)
from annotation.importing.readers.json_rows import DECODER
from annotation.item_types import type_rules
from annotation.item_types.judgment import JUDGMENT_OPTIONS
from sombench_core.errors import Invalid

LIST_START = re.compile(r'\s*\[\s*["“]')
_TEXT_NAMES = ("text", "content", "option", "value", "answer", "内容")
_LABEL_NAMES = ("label", "key", "letter", "id")
_MARK_NAMES = ("correct", "is_correct", "isCorrect")
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_SPEAKER_NAMES = ("speaker", "from", "role", "name", "character", "agent", "说话人", "角色", "人物")
_SPEECH_NAMES = ("text", "value", "content", "utterance", "message", "line", "内容", "台词")
_BEFORE_OPTIONS = re.compile(r"(?:\b(?:options|choices)|选项)[:：]\s*$", re.IGNORECASE)
_AFTER_OPTIONS = re.compile(r"\n\s*(?:answer|答案)[:：]?$", re.IGNORECASE)


def structure_in(text: str) -> Any:
    """The list or object that a cell spells in JSON, or as Python prints it. Any other text stays as it is."""
    bare = text.strip()
    if bare[:1] + bare[-1:] not in ("[]", "{}"):
        return text
    try:
        return DECODER.decode(bare)
    except (ValueError, RecursionError):
        pass
    if len(bare) > 20_000:
        return text
    # NumPy prints no commas, and Python would join the texts of `['a' 'b']` into one.
    if not _QUOTED.sub("", bare).strip("[], \n"):
        bare = f"[{', '.join(_QUOTED.findall(bare))}]"
    elif re.search(r"""['"]\s+['"]""", bare):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            value = ast.literal_eval(bare)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, list) and all(isinstance(each, str | int) for each in value) else text


def _labels_in(text: str, letter: str) -> list[re.Match[str]]:
    either = f"[{letter}{letter.lower()}{chr(ord(letter) + 0xFEE0)}]"
    return list(re.finditer(rf"(?<![A-Za-z0-9(（])(?:[(（\[【]{either}[)）\]】]|{either}[.．:：、)）])", text))


def split_options(text: str, *, in_table: bool) -> list[str] | str:
    """Options in one text: one on each line, or after their labels, as in `A. box, B. bag`."""
    text = text.strip()
    if text.startswith(("[", "{")) and not label_of(text):
        return text
    lines = [line for line in text.split("\n") if line.strip()]
    labels = [_labels_in(text, "A")]
    if labels[0] and labels[0][0].start() == 0:
        while len(labels) < len(LETTERS) and (found := _labels_in(text, LETTERS[len(labels)])):
            labels.append(found)
        if any(_labels_in(text, skipped) for skipped in LETTERS[len(labels) + 1 : len(labels) + 2]):
            return text
        at_starts = [[each for each in found if text[each.start() - 1 : each.start()] in "\n"] for found in labels]
        if len(lines) == sum(map(len, at_starts)) > 1 and not any(
            found and not start for found, start in zip(labels, at_starts, strict=True)
        ):
            return lines
        starts = [found[0].start() for found in labels]
        # A label that appears twice, or out of order in the middle of a word, may be part of an option's text.
        set_apart = all(not start or text[start - 1].isspace() for start in starts)
        if len(labels) < 2 or any(len(found) > 1 for found in labels) or not (set_apart or starts == sorted(starts)):
            return text
        ends = dict(pairwise([*sorted(starts), len(text)]))
        return [
            f"{letter}. {text[found.end() : ends[found.start()]].strip().rstrip(',，;；|')}"
            for letter, [found] in sorted(zip(LETTERS, labels, strict=False), key=lambda each: each[1][0].start())
        ]
    if len(lines) > 1:
        return lines
    return text.split("|") if in_table and "|" in text else text


def split_question(text: str) -> tuple[str, list[str]] | None:
    """A question that ends in its labelled options, as those two parts."""
    text = _AFTER_OPTIONS.sub("", text.strip())
    if not (firsts := _labels_in(text, "A")):
        return None
    start = firsts[-1].start()
    question, options = _BEFORE_OPTIONS.sub("", text[:start]).strip(), split_options(text[start:], in_table=False)
    # Text after the last option shows that A and B are people who speak.
    if question and isinstance(options, list) and all(label_of(each) and "\n" not in each for each in options):
        return question, options
    return None


def _turn(turn: Any) -> str | None:
    if isinstance(turn, dict):
        speaker, speech = _first(turn, _SPEAKER_NAMES), _first(turn, _SPEECH_NAMES)
        turn = next(iter(turn.items())) if len(turn) == 1 and speaker is speech is None else (speaker, speech)
    if isinstance(turn, list | tuple) and len(turn) == 2 and isinstance(turn[1], str):
        speaker = cell_text(turn[0], "story")
        return f"{speaker}: {turn[1]}" if speaker else turn[1]
    return turn if isinstance(turn, str) else None


def story_of(turns: list[Any]) -> tuple[str, list[str]] | None:
    """Sentences or turns of a dialogue, one on each line; and the names in them that it leaves out."""
    lines = [line for line in map(_turn, turns) if line is not None]
    names = {name for turn in turns if isinstance(turn, dict) and len(turn) > 1 for name in turn}
    return ("\n".join(lines), sorted(names - {*_SPEAKER_NAMES, *_SPEECH_NAMES})) if len(lines) == len(turns) else None


def _first(entry: dict[str, Any], names: tuple[str, ...]) -> Any:
    return next((entry[name] for name in names if name in entry), None)


def _by_labels(values: Values, labels: list[Any], texts: list[Any]) -> None:
    """The key names a label, which needn't be the letter of its place."""
    letters = {
        fold(cell_text(label, "options")).upper(): letter for label, letter in zip(labels, LETTERS, strict=False)
    }
    if len(letters) != len(texts):
        raise Invalid({"options": _("Each option needs a label of its own.")})
    if sorted(letters) == list(LETTERS[: len(texts)]):
        values["options"] = dict(zip(letters, texts, strict=True))
        values[WRITTEN_ORDER] = [list(letters).index(label) for label in sorted(letters)]
        return
    key = values.get("answer")
    parts = [cell_text(part, "answer") for part in as_list(key)]
    named = [letters.get(fold(part).upper()) for part in parts]
    if not all(named) and not set(parts) <= {cell_text(text, "options") for text in texts}:
        raise Invalid({"answer": _("The key must be one of the options' labels.")})
    values["options"], values["answer"] = texts, named if all(named) else key


def read_option_objects(values: Values) -> None:
    """Reads options that are objects, such as `[{"label": "A", "text": …}]` or `{"box": 1, "bag": 0}`."""
    options = values.get("options")
    if isinstance(options, list) and options and all(isinstance(each, dict) for each in options):
        texts = [_first(each, _TEXT_NAMES) for each in options]
        labels = [_first(each, _LABEL_NAMES) for each in options]
        if None in texts:
            return
        values["options"] = texts
        marked = [letter for letter, each in zip(LETTERS, options, strict=False) if _first(each, _MARK_NAMES) == 1]
        if marked and values.get("answer") in (None, ""):
            values["answer"] = marked
        elif None not in labels:
            _by_labels(values, labels, texts)
    elif isinstance(options, dict) and options:
        labels, texts = _first(options, _LABEL_NAMES), _first(options, _TEXT_NAMES)
        if isinstance(labels, list) and isinstance(texts, list):
            _by_labels(values, labels, texts)
        elif all(name.isdecimal() for name in options):
            _by_labels(values, list(options), list(options.values()))
        elif values.get("answer") in (None, "") and all(score in (0, 1) for score in options.values()):
            values["options"] = list(options)
            values["answer"] = [letter for letter, score in zip(LETTERS, options.values(), strict=False) if score]


def texts_in(value: Any, field: str) -> list[str]:
    if isinstance(value, list):
        return [text for each in value for text in texts_in(each, field)]
    return [text] if (text := cell_text(value, field)) else []


def read_right_and_wrong(values: Values, right: Any, wrong: Any) -> None:
    """Options with no labels are ordered by a hash of the content, so that their order tells nothing of the key."""
    rights, wrongs = texts_in(right, "answer"), texts_in(wrong, "answer")
    # With no wrong answers it is a reference answer, unless the row's type can do without them.
    stated = type_rules(values["type"]) if values.get("type") in ItemType.values else None
    if not wrongs and not (stated and (stated.allows_several or stated.fixed_options)):
        values["answer"] = "\n".join(rights)
        return
    if set(rights) & set(wrongs):
        raise Invalid({"answer": _("One text is given as both a right and a wrong answer.")})
    values[WRITTEN_ORDER] = []
    labelled = {label_of(text): without_label(text) for text in rights + wrongs}
    if sorted(labelled) == list(LETTERS[: len(rights + wrongs)]):
        values["options"] = [labelled[letter] for letter in sorted(labelled)]
        values["answer"] = sorted(map(label_of, rights))
        return
    seed = f"{values.get('story') or ''}\n{values.get('question')}\n"
    options = sorted(rights + wrongs, key=lambda text: hashlib.sha256((seed + text).encode()).digest())
    options = next((fixed for fixed in JUDGMENT_OPTIONS.values() if sorted(fixed) == sorted(options)), options)
    values["options"], values[UNCLEAR_LETTERS] = list(options), True
    values["answer"] = [letter for letter, text in zip(LETTERS, options, strict=False) if text in rights]
