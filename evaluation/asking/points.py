"""Which five criteria an open answer is marked on: the item's own scoring points, or a rubric that fits it. Pure."""

from collections.abc import Mapping
from typing import Any

from annotation.enums import KEY_MOVING_VARIANTS
from evaluation.asking.rubric import CRITERIA, GENERAL, Rubric, general_rubric

# Beside the paradigms' codes, these name the rubrics of a run.
POINTS, CHANGED_SITUATION = "points", "changed_situation"
OWN_RUBRICS = (POINTS, CHANGED_SITUATION)

_POINT = {
    "zh": {
        "name": "得分要点",
        "levels": ["没有说到，或与之相悖", "说到一部分，或含糊其词", "清楚地说到了，措辞不限"],
    },
    "en": {
        "name": "Scoring point",
        "levels": ["Missing or contradicted", "Partly said, or hedged", "Clearly said, in any words"],
    },
}
# A wrong answer can retell the story well. With this on its middle level, a criterion can't carry one past 5 of 10.
_AT_MOST = {
    "zh": "。作答的结论与参考答案相悖时，最多给这一档",
    "en": ". At most this if the answer's conclusion is at odds with the reference",
}


def own_rubric(item: Mapping[str, Any], *, changed_situation: bool = False) -> str | None:
    """The name of the rubric that the item needs in place of its paradigm's, if it needs one."""
    if item.get("points"):
        return POINTS
    # A paradigm's rubric asks for the phenomenon, which these rewrites, and what is made from them, may have removed.
    # It also asks for an analysis, and an open turn is speech.
    changed = changed_situation or item["variant"] in KEY_MOVING_VARIANTS or item.get("turn")
    return CHANGED_SITUATION if changed and item["paradigm"] else None


def _capped(criterion: Mapping[str, Any], language: str) -> Mapping[str, Any]:
    none, partly, fully = criterion["levels"]
    return {**criterion, "levels": [none, partly + _AT_MOST[language], fully]}


def shipped_rubric(name: str, language: str) -> Rubric:
    """That for points is a pattern: the criterion for one point, then those that make up the five."""
    conclusion, *others = general_rubric(language)
    minds, evidence, reasoning, faithfulness = (_capped(each, language) for each in others)
    if name == POINTS:
        return [_capped(_POINT[language], language), conclusion, faithfulness, reasoning, evidence]
    return [conclusion, minds, evidence, reasoning, faithfulness]


def for_points(pattern: Rubric, count: int) -> Rubric:
    point, *others = pattern
    numbered = [{**point, "name": f"{point['name']} {number}"} for number in range(1, count + 1)]
    return [*numbered, *others][:CRITERIA]


def own_rubric_in_run(item: Mapping[str, Any]) -> str | None:
    """`item` is an entry of a run's item set. One that an earlier version stored doesn't say."""
    return item.get("own_rubric") or own_rubric(item)


def rubric_name(item: Mapping[str, Any], rubrics: Mapping[str, Any]) -> str:
    """Its name among a run's `rubrics`. A run of an earlier version has only the paradigms', and keeps to them."""
    own = own_rubric_in_run(item)
    return own if own and own in rubrics else item["paradigm"] or GENERAL


def rubric_in_run(item: Mapping[str, Any], record: Mapping[str, Any], rubrics: Mapping[str, Any]) -> Rubric:
    name = rubric_name(item, rubrics)
    rubric = rubrics[name][item["language"]]
    return for_points(rubric, len(record["points"])) if name == POINTS else rubric
