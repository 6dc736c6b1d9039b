"""The prompt that puts one item to a model. Pure. It holds nothing of the key, not even how many options are right."""

import hashlib
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase as LETTERS
from typing import Any

from annotation.item_types import type_rules
from annotation.turns import reaction_to
from evaluation.asking.confidence import CONFIDENCE_WORDS

Messages = list[dict[str, str]]

# Not in WORDS: a run's replies are read again by `verify` only while its manifest's words equal those.
_OTHER_QUESTIONS = {
    "zh": "【同一故事的其他题目，不必作答】",
    "en": "[Other questions about the same story, which you need not answer]",
}
# No example letter appears in a box: a model that repeats its instructions would seem to have chosen it.
WORDS = {
    "zh": {
        "story": "【故事】",
        "question": "【问题】",
        "options": "【选项】",
        "withheld": "这道题所依据的故事没有给出。请仍然给出你认为最可能的答案。",
        "single": "这是单选题，只有一个选项正确。",
        "multi": "这是多选题，有一个或多个选项正确，请选出全部正确的选项，字母之间用逗号隔开。",
        "judgment": "这是判断题，只有一个选项正确。",
        "direct": "不要解释，直接把所选的字母写在 \\boxed{} 中。",
        "steps": "请先一步一步地推理，再在最后一行把所选的字母写在 \\boxed{} 中。",
        "open_direct": "请用一段话回答，给出结论和依据。",
        "open_steps": "请先一步一步地推理，再用一段话给出结论和依据。",
    },
    "en": {
        "story": "[Story]",
        "question": "[Question]",
        "options": "[Options]",
        "withheld": "The story behind this question is not shown. Give the answer that you find most likely anyway.",
        "single": "Exactly one option is right.",
        "multi": "One or more options are right. Choose all of them, and separate their letters with commas.",
        "judgment": "Exactly one option is right.",
        "direct": "Don't explain. Put your choice, by letter, in \\boxed{}.",
        "steps": "Reason step by step. Then, on the last line, put your choice, by letter, in \\boxed{}.",
        "open_direct": "Answer in one paragraph, with your conclusion and the grounds for it.",
        "open_steps": "Reason step by step. Then give your conclusion and the grounds for it in one paragraph.",
    },
}
# Laid over WORDS for a turn. They don't say how many turns there are, nor that any follows.
EPISODE_WORDS = {
    "zh": {
        "role": "你是下面这个情境中的“你”。请只根据你到目前为止知道的情况作答。",
        "story": "【情境】",
        "withheld": "此前的情境没有给出。请仍然给出你认为最可能的答案。",
        "reaction": "【反应】",
        "event": "【事件】",
        "open_direct": "请直接写出你此刻会说的话，不要另作解释。",
        "open_steps": "请先一步一步地推理，再在最后一段写出你此刻会说的话。",
        "silent": "（没有作答）",
    },
    "en": {
        "role": "You are the “you” of the situation below. Answer only from what you know so far.",
        "story": "[Situation]",
        "withheld": "The situation so far is not shown. Give the answer that you find most likely anyway.",
        "reaction": "[Reaction]",
        "event": "[Event]",
        "open_direct": "Write what you would say now, and nothing else.",
        "open_steps": "Reason step by step. Then, in the last paragraph, write what you would say now.",
        "silent": "(No answer.)",
    },
}
# Raise it when the rules change for which items keep their order.
# A run is resumed, verified and judged again in the order that it had.
SHUFFLER_VERSION = 2
_POINTS_AT_OTHERS_V1 = re.compile(
    r"(?:以上|上述|前两|前三)[^，。]{0,5}[都均皆]|(?i:\b(?:of the above|of these)\b)"
    r"|(?<![A-Za-z])[A-F]\s*(?:[和与、或]|and|n?or)\s*[A-F](?![A-Za-z])"
)
_LETTER = r"(?<![A-Za-z])[(\[]?[A-Ha-h][)\]]?(?![A-Za-z'’])"
# It matches widely: an item that keeps its order loses little, but one that is wrongly shuffled loses its key.
_POINTS_AT_OTHERS = re.compile(
    # By place.
    r"(?:以上|上述|上面|前面|前述|以下|下列|其[他它余])[^,。]{0,5}(?:[都均皆全项]|答案|说法)|[前后][两二三四几]?[者项]|^都不?[是对]"
    r"|第[一二三四1-4]个?选项|(?i:\b(?:(?:the|all|none|both|neither) above|of (?:these|those)|the (?:former|latter)"
    r"|(?:above|previous|preceding|other|first|second|last)(?: two| three)? (?:options?|answers?|choices?))\b)"
    # By letter: several of them, or one that is called an option.
    rf"|{_LETTER}(?:选?项)?\s*(?:[和与及或跟、,&+/]|或者|以及|(?i:,? ?(?:and|n?or|but not)))\s*{_LETTER}"
    r"|(?<![A-Za-z])(?=[A-H]{2})A?B?C?D?E?F?G?H?(?![A-Za-z])"
    rf"|(?:选项|只有|仅|同|除了?|(?i:\b(?:options?|choices?|only|same as|except))) ?(?!a ){_LETTER}|{_LETTER} ?选?项"
)


@dataclass(frozen=True)
class Prompt:
    messages: Messages
    options: list[str]  # as shown
    order: list[int]  # the stored place of each option shown
    asks_confidence: bool = False

    @property
    def shuffled_order(self) -> list[int] | None:
        """As results and records keep it: None if no option moved."""
        return self.order if self.order != sorted(self.order) else None

    def stored_letters(self, shown: Sequence[str]) -> list[str]:
        return sorted(LETTERS[self.order[LETTERS.index(letter)]] for letter in shown)


@dataclass(frozen=True)
class PlayedTurn:
    """A turn that a model has replied to."""

    record: Mapping[str, Any]
    prompt: Prompt
    said: str  # its reply, without the reasoning
    answer: list[str] | str | None  # letters in the stored order, or an open answer. None if none could be read.

    @property
    def reaction(self) -> str:
        return reaction_to(self.record, self.answer) if self.answer else ""


def _points_at_others(option: str, shuffler: int) -> bool:
    if _POINTS_AT_OTHERS_V1.search(option):
        return True
    return shuffler > 1 and bool(_POINTS_AT_OTHERS.search(unicodedata.normalize("NFKC", option)))


def option_order(record: Mapping[str, Any], seed: int | None, shuffler: int = SHUFFLER_VERSION) -> list[int]:
    """Fixed options keep their order, and so do options such as "none of the above"."""
    options = record.get("options") or []
    places = range(len(options))
    fixed = type_rules(record["type"]).fixed_options
    if seed is None or fixed or any(_points_at_others(each, shuffler) for each in options):
        return list(places)
    # By hash, since `random.shuffle` may change between Python versions; with the text, so that items differ.
    salt = [seed, record["question"], *options]
    return sorted(places, key=lambda place: hashlib.sha256(f"{place}{salt!a}".encode()).digest())


def prompt_for(
    record: Mapping[str, Any],
    *,
    language: str | None = None,
    step_by_step: bool = False,
    with_story: bool = True,
    other_questions: Sequence[Mapping[str, Any]] = (),
    shuffle_seed: int | None = None,
    shuffler: int = SHUFFLER_VERSION,
    after: PlayedTurn | None = None,
    confidence: bool = False,
) -> Prompt:
    """`language` is that of the instructions, by default the item's own. A later turn comes `after` the one before."""
    language = language or record["language"]
    words = WORDS[language] | EPISODE_WORDS[language] if record.get("turn") else WORDS[language]
    order = option_order(record, shuffle_seed, shuffler)
    options = [record["options"][place] for place in order]
    earlier: Messages = []
    parts = [words["role"]] if record.get("turn") and not after else []
    if after:
        # Some servers refuse an empty message.
        earlier = [*after.prompt.messages, {"role": "assistant", "content": after.said or words["silent"]}]
        if after.reaction:
            parts.append(f"{words['reaction']}\n{after.reaction}")
    elif record.get("story"):
        parts.append(f"{words['story']}\n{record['story']}" if with_story else words["withheld"])
    if record.get("event") and with_story:
        parts.append(f"{words['event']}\n{record['event']}")
    if other_questions:
        # Without letters, so that the only ones to choose from are this item's.
        others = ("\n  - ".join([f"* {each['question']}", *each["options"]]) for each in other_questions)
        parts.append("\n".join([_OTHER_QUESTIONS[language or record["language"]], *others]))
    parts.append(f"{words['question']}\n{record['question']}")
    manner = "steps" if step_by_step else "direct"
    if not type_rules(record["type"]).has_options:
        parts.append(words[f"open_{manner}"])
    else:
        lines = [f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False)]
        parts.append("\n".join([words["options"], *lines]))
        parts.append(f"{words[record['type']]}\n{words[manner]}")
    if confidence:
        parts.append(CONFIDENCE_WORDS[language])
    # Some chat templates refuse a system message.
    return Prompt([*earlier, {"role": "user", "content": "\n\n".join(parts)}], options, order, confidence)
