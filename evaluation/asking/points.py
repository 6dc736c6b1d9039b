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
# Places in the general rubric: conclusion, faithfulness, reasoning, evidence.
_FILLERS = (0, 4, 3, 2)


def own_rubric(item: Mapping[str, Any], *, parent_variant: str | None = None) -> str | None:
    """The name of the rubric that the item needs in place of its paradigm's, if it needs one."""
    if item.get("points"):
        return POINTS
    # A paradigm's rubric asks for the phenomenon, which these rewrites, and what is made from them, may have removed.
    changed = item["variant"] in KEY_MOVING_VARIANTS or parent_variant in KEY_MOVING_VARIANTS
    return CHANGED_SITUATION if changed and item["paradigm"] else None


def shipped_rubric(name: str, language: str) -> Rubric:
    """That for points is a pattern: the criterion for one point, then those that make up the five."""
    general = general_rubric(language)
    return [_POINT[language], *(general[place] for place in _FILLERS)] if name == POINTS else general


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
