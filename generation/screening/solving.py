"""A screener's own answers to an item, before it sees the key."""

from annotation.item_types import type_rules
from evaluation.asking.ask import Respondent, ask_about
from evaluation.asking.prompts import Prompt, prompt_for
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


def _prompt(material: Material, index: int, way: str) -> Prompt:
    record = material.records[index]
    if way == BLIND:
        # Step by step, so that a panel's shared wrong answer is seldom a shared slip.
        return prompt_for(record, step_by_step=type_rules(record["type"]).has_options)
    others = [material.records[each] for each in material.siblings([index])] if way == WITH_OTHER_QUESTIONS else []
    return prompt_for(record, with_story=False, other_questions=others)


def solve(material: Material, index: int, *, unit: Unit, screener: Endpoint, step: str, seed: int) -> Answers:
    """Raises UnitFailed if a call fails."""
    record, answers = material.records[index], Answers()
    for way in ways_to_solve(record["type"], has_story=bool(material.story), has_siblings=len(material.records) > 1):
        transcript = ask_about(
            record,
            _prompt(material, index, way),
            unit=unit,
            seed=derive_seed(seed, way),
            model=Respondent.at(screener, f"{step}.{way}"),
            even_unjudged=True,
        )
        if failure := transcript.exchanges[0].failure:
            raise failure
        answer = transcript.answer
        answers[way] = answer[:_LONGEST_OPEN_ANSWER] if isinstance(answer, str) else answer
    return answers
