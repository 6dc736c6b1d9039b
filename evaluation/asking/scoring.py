"""From a reply, and its judges' totals, to an outcome. Pure: `verify` scores with this too."""

from collections.abc import Sequence

from annotation.item_types import type_rules
from evaluation.asking.prompts import Prompt
from evaluation.asking.reading import READER_VERSION, read_answer, read_open_answer
from evaluation.asking.rubric import mean_score
from evaluation.enums import AnswerOutcome
from gateway.replies import is_cut_off, is_filtered

Answer = list[str] | str


def read_reply(
    text: str, *, finish_reason: str, refused: bool, item_type: str, prompt: Prompt, reader: int = READER_VERSION
) -> Answer | AnswerOutcome:
    """Letters in the stored order, an open answer, or why there is neither."""
    if refused or (reader > 1 and is_filtered(finish_reason)):
        return AnswerOutcome.REFUSED
    if finish_reason == "length" or (reader > 1 and is_cut_off(finish_reason)):
        # Even with a box in it: the model hadn't finished, and might have changed its mind.
        return AnswerOutcome.CUT_OFF
    if not type_rules(item_type).has_options:
        return read_open_answer(text, reader=reader) or AnswerOutcome.UNREADABLE
    shown = read_answer(text, item_type=item_type, options=prompt.options, reader=reader)
    return AnswerOutcome.UNREADABLE if shown is None else prompt.stored_letters(shown)


def matched(item_type: str, letters: Sequence[str], key: Sequence[str]) -> AnswerOutcome:
    return AnswerOutcome.CORRECT if type_rules(item_type).matches(letters, key) else AnswerOutcome.WRONG


def judged(totals: Sequence[int | None], threshold: float) -> AnswerOutcome:
    score = mean_score(totals)
    if score is None:
        return AnswerOutcome.UNSCORED
    return AnswerOutcome.CORRECT if score >= threshold else AnswerOutcome.WRONG
