"""From a reply, and its judges' totals, to an outcome. Pure: runs, hardening and `verify` all score with this."""

from collections.abc import Sequence

from evaluation.prompting import Prompt
from evaluation.reading import READER_VERSION as READER_VERSION  # also offered from here
from evaluation.reading import read_answer, read_open_answer
from evaluation.rubric import mean_score
from evaluation.vocabulary import Outcome
from gateway.replies import is_cut_off, is_filtered

Answer = list[str] | str


def read_reply(
    text: str, *, finish_reason: str, refused: bool, item_type: str, prompt: Prompt, reader: int = READER_VERSION
) -> Answer | Outcome:
    """Letters in the stored order, an open answer, or why there is neither."""
    if refused or (reader > 1 and is_filtered(finish_reason)):
        return Outcome.REFUSED
    if finish_reason == "length" or (reader > 1 and is_cut_off(finish_reason)):
        # Even with a box in it: the model hadn't finished, and might have changed its mind.
        return Outcome.CUT_OFF
    if item_type == "open":
        return read_open_answer(text, reader=reader) or Outcome.UNREADABLE
    shown = read_answer(text, item_type=item_type, options=prompt.options, reader=reader)
    return Outcome.UNREADABLE if shown is None else prompt.stored_letters(shown)


def matched(letters: Sequence[str], key: Sequence[str]) -> Outcome:
    return Outcome.CORRECT if sorted(letters) == sorted(key) else Outcome.WRONG


def judged(totals: Sequence[int | None], threshold: float) -> Outcome:
    score = mean_score(totals)
    return Outcome.UNSCORED if score is None else Outcome.CORRECT if score >= threshold else Outcome.WRONG
