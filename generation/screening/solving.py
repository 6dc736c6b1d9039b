"""A screener's own answers to an item, before it sees the key."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from annotation.item_types import type_rules
from evaluation.asking.ask import Respondent, Transcript, ask_about
from evaluation.asking.episodes import ask_episode
from evaluation.asking.prompts import PlayedTurn, Prompt, prompt_for
from evaluation.asking.reading import Answer
from gateway.models import Endpoint
from generation.screening.material import Material
from generation.writing.seeds import derive_seed
from jobs.models import Unit

BLIND, WITHOUT_STORY, WITH_OTHER_QUESTIONS = "blind", "without_story", "with_other_questions"
# By the way of asking. None is a reply that gave no answer; a way that makes no sense for the item is left out.
Answers = dict[str, Answer | None]

_LONGEST_OPEN_ANSWER = 1500


def ways_to_solve(item_type: str, *, has_story: bool, has_siblings: bool) -> list[str]:
    """Whatever the key is, so that a count of calls tells nothing of it."""
    if not has_story or type_rules(item_type).is_judged:
        return [BLIND]
    return [BLIND, WITHOUT_STORY, WITH_OTHER_QUESTIONS] if has_siblings else [BLIND, WITHOUT_STORY]


def _blind_prompt(record: Mapping[str, Any], after: PlayedTurn | None = None) -> Prompt:
    # Step by step, so that a panel's shared wrong answer is seldom a shared slip.
    return prompt_for(record, step_by_step=type_rules(record["type"]).has_options, after=after)


def _prompt(material: Material, index: int, way: str) -> Prompt:
    record = material.records[index]
    if way == BLIND:
        return _blind_prompt(record)
    others = [material.records[each] for each in material.siblings([index])] if way == WITH_OTHER_QUESTIONS else []
    return prompt_for(record, with_story=False, other_questions=others)


def _answer(transcript: Transcript) -> Answer | None:
    if failure := transcript.exchanges[0].failure:
        raise failure
    return transcript.answer[:_LONGEST_OPEN_ANSWER] if isinstance(transcript.answer, str) else transcript.answer


def solve(material: Material, index: int, *, unit: Unit, screener: Endpoint, step: str, seed: int) -> Answers:
    """Raises UnitFailed if a call fails. A turn's blind answer isn't here, since it needs the conversation."""
    record, answers = material.records[index], Answers()
    has_siblings = len(material.records) > 1 and not material.is_episode
    for way in ways_to_solve(record["type"], has_story=bool(material.story), has_siblings=has_siblings):
        if way == BLIND and material.is_episode:
            continue
        transcript = ask_about(
            record,
            _prompt(material, index, way),
            unit=unit,
            seed=derive_seed(seed, way),
            model=Respondent.at(screener, f"{step}.{way}"),
            even_unjudged=True,
        )
        answers[way] = _answer(transcript)
    return answers


def solve_all(
    material: Material,
    indexes: Sequence[int],
    *,
    unit: Unit,
    screener: Endpoint,
    step: str,
    seed: int,
    check: Callable[[], object],
) -> dict[int, Answers]:
    """An episode is first played as one conversation, up to the last of these turns. `check` runs between calls."""

    def respondent(_turn: Mapping[str, Any], _prompt: Prompt) -> Respondent:
        check()
        return Respondent.at(screener, f"{step}.{BLIND}")

    answers: dict[int, Answers] = {index: {} for index in indexes}
    if material.is_episode:
        turns, blind_seed = material.records[: max(indexes) + 1], derive_seed(seed, BLIND)
        played = ask_episode(
            turns, unit=unit, seed=blind_seed, model=respondent, prompt_of=_blind_prompt, even_unjudged=True
        )
        blind = [_answer(transcript) for transcript in played]
        answers = {index: {BLIND: blind[index]} for index in indexes}
    for index in indexes:
        check()
        answers[index] |= solve(material, index, unit=unit, screener=screener, step=step, seed=seed)
    return answers
