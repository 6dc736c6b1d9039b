"""Reading replies by the rules of one version. It makes no query, so `verify` reads with this too.

A run names its reader in its manifest, and is resumed, exported and verified by that one. To change a published
rule, keep a copy of the rules as they were, as `reader_v1` is, and raise the number.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from annotation.item_types import type_rules
from evaluation.asking.confidence import split_confidence
from evaluation.asking.prompts import PlayedTurn, Prompt
from evaluation.asking.reader_v1 import answers as first_rules
from evaluation.enums import AnswerOutcome
from evaluation.models import Reply
from gateway.replies import is_cut_off, is_filtered
from sombench_core.reading import answers
from sombench_core.reading.reasoning import without_reasoning

READER_VERSION = 2
READERS = {1: first_rules, 2: answers}

Answer = list[str] | str  # letters in the stored order, or an open answer


def read_open_answer(reply: str, *, reader: int = READER_VERSION, confidence: bool = False) -> str | None:
    """The reply without its reasoning, nor its `confidence` if that was asked for. None if it says nothing."""
    return READERS[reader].read_open_answer(split_confidence(reply)[0] if confidence else reply)


def read_reply(reply: Reply, *, item_type: str, prompt: Prompt, reader: int = READER_VERSION) -> Answer | AnswerOutcome:
    """The answer, or why there is none."""
    if reply.refused or (reader > 1 and is_filtered(reply.finish_reason)):
        return AnswerOutcome.REFUSED
    if reply.finish_reason == "length" or (reader > 1 and is_cut_off(reply.finish_reason)):
        # Even with a box in it: the model hadn't finished, and might have changed its mind.
        return AnswerOutcome.CUT_OFF
    text = split_confidence(reply.text)[0] if prompt.asks_confidence else reply.text
    if not type_rules(item_type).has_options:
        return read_open_answer(text, reader=reader) or AnswerOutcome.UNREADABLE
    shown = READERS[reader].read_answer(text, item_type=item_type, options=prompt.options)
    return AnswerOutcome.UNREADABLE if shown is None else prompt.stored_letters(shown)


def read_confidence(reply: Reply, prompt: Prompt, answer: Answer | AnswerOutcome | None) -> float | None:
    """It is a confidence in the `answer` that was read, so without one there is none."""
    if not prompt.asks_confidence or not answer or isinstance(answer, AnswerOutcome):
        return None
    return split_confidence(reply.text)[1]


def played_turn(record: Mapping[str, Any], prompt: Prompt, reply: Reply, *, reader: int = READER_VERSION) -> PlayedTurn:
    answer = read_reply(reply, item_type=record["type"], prompt=prompt, reader=reader)
    said = without_reasoning(reply.text)
    return PlayedTurn(record, prompt, said, None if isinstance(answer, AnswerOutcome) else answer)


def matched_outcome(item_type: str, letters: Sequence[str], key: Sequence[str]) -> AnswerOutcome:
    return AnswerOutcome.CORRECT if type_rules(item_type).matches(letters, key) else AnswerOutcome.WRONG
