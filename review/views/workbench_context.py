"""What the workbench's templates get: the assignment's record laid out for reading, and nothing else of the round."""

from typing import Any

from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy

from annotation.diff import diff_wording
from annotation.taxonomy.tree import text_of
from review.enums import TURN_PROBLEMS, Confidence, Ending, KeyIntent, Problem, Purpose, SeatState, Verdict
from review.models import Assignment
from review.views.verdict_form import proposal_fields, typed_for
from review.workbench import own_work
from review.workbench.drafts import digest_of, draft_of, step_of
from review.workbench.evidence import marked_paragraphs
from review.workbench.records import assignment_record
from review.workbench.uncounted import is_outdated

# Most are under the left hand. The verdicts have 1 to 3, and the page-wide shortcuts avoid these and A to F.
_PROBLEM_SHORTCUTS = "QWERTASDFZCXBLP"
_DISPUTE_VERDICTS = [
    (Verdict.PASS.value, gettext_lazy("Uphold the key")),
    (Verdict.REVISE.value, gettext_lazy("Have it repaired")),
    (Verdict.DISCARD.value, gettext_lazy("Withdraw it")),
    (Ending.CONTESTED.value, gettext_lazy("Mark it contested")),
]


def fill_in(item: dict[str, Any], typed: MultiValueDict[str, str], errors: dict[str, str]) -> None:
    item["typed"], item["proposed"] = typed_for(typed, item["id"]), proposal_fields(typed, item)
    item["errors"] = [message for field, message in errors.items() if item["id"] in field.split(".")]


def _paradigms(assignment: Assignment, items: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    codes = {item["paradigm"] for item in items if item.get("paradigm")}
    if not codes:
        return {}
    nodes = assignment.member.project.taxonomy.filter(code__in=codes).select_related("current")
    return {node.code: text_of(node) for node in nodes}


def _problems(*, is_variant: bool, is_episode: bool) -> list[tuple[str, str, str]]:
    """The value, label and shortcut of each that the round's items can have."""
    offered = [
        (problem.value, str(problem.label), key)
        for problem, key in zip(Problem, _PROBLEM_SHORTCUTS, strict=True)
        if (is_variant or problem != Problem.BAD_REWRITE) and (is_episode or problem not in TURN_PROBLEMS)
    ]
    return sorted(offered, key=lambda each: each[0] == Problem.OTHER)


def round_context(
    assignment: Assignment, sent: QueryDict, errors: dict[str, str], added: dict[str, str]
) -> dict[str, Any]:
    """After a refusal the form holds what was sent, and otherwise the draft. `added` has words from another tab."""
    shown, member = assignment_record(assignment), assignment.member
    scenario, items = shown["scenario"], shown["items"]
    draft = draft_of(assignment)
    typed = MultiValueDict(
        dict(sent.lists()) | {name: [text] for name, text in added.items()} if errors or added else draft
    )
    paradigms = _paradigms(assignment, items)
    for item in items:
        fill_in(item, typed, errors)
        item["story"] = scenario["story"]
        item["key_intent"] = item.get("key_meant_to") and KeyIntent(item["key_meant_to"]).told(
            scenario["variant"]["kind"]
        )
        item["paradigm_text"] = paradigms.get(item.get("paradigm"))
    for each in (scenario, *items):
        each["diff"] = diff_wording(each["earlier"], each) if each.get("earlier") else []
    scenario["paragraphs"] = marked_paragraphs(scenario["story"], [item.get("evidence", []) for item in items])
    replayed = [each | {"replayed": True} for each in shown.get("replayed", ())]
    return {
        "member": member,
        "keyed_items": sorted([*items, *replayed], key=lambda each: each.get("turn", 0)),
        "assignment": shown,
        "over": not assignment.can_submit or shown["state"] == SeatState.SAW_KEY,
        "outdated": is_outdated(assignment),
        "typed": typed,
        "errors": errors,
        "added": bool(added),
        "mid_episode": assignment.is_mid_episode,
        "draft_step": step_of(assignment),
        "draft_seen": digest_of(draft),
        "story_checked": assignment.checked_at is not None,
        **own_work.heading_figures(member),
        "confidences": [(str(value), label) for value, label in Confidence.choices],
        "verdicts": _DISPUTE_VERDICTS if assignment.purpose == Purpose.DISPUTE else Verdict.choices,
        "problems": _problems(is_variant=bool(scenario.get("variant")), is_episode=assignment.is_episode),
    }
