"""What the workbench's templates get: `present`'s data laid out for reading, and nothing else of the round."""

from typing import Any

from django.http import QueryDict
from django.utils.datastructures import MultiValueDict
from django.utils.translation import gettext_lazy

from annotation.diff import diff_wording
from annotation.taxonomy.tree import text_of
from review.enums import WAITS_IN, Confidence, Ending, Problem, Purpose, SeatState, Verdict
from review.models import Assignment
from review.workbench import own_work
from review.workbench.drafts import digest_of, draft_of
from review.workbench.evidence import marked_paragraphs
from review.workbench.records import assignment_record
from sombench_core.db import query

_WAITING = """
    SELECT r.revision_id FROM review_rounditem r JOIN annotation_item i ON i.id = r.item_id
    WHERE r.round_id = %(round)s AND i.current_id = r.revision_id AND i.status = %(status)s"""
# Under the left hand. The verdicts have 1 to 3, and what works everywhere is clear of these and of A to F.
_PROBLEM_KEYS = "QWERTASDFZX"
_ON_A_DISPUTE = [
    (Verdict.PASS.value, gettext_lazy("Uphold the key")),
    (Verdict.REVISE.value, gettext_lazy("Have it repaired")),
    (Verdict.DISCARD.value, gettext_lazy("Withdraw it")),
    (Ending.CONTESTED.value, gettext_lazy("Mark it contested")),
]


def typed_for(form: MultiValueDict[str, str], item_id: str) -> dict[str, Any]:
    return {
        "letters": form.getlist(f"answer-{item_id}"),
        "text": form.get(f"answer-{item_id}") or "",
        "problems": form.getlist(f"problems-{item_id}"),
        **{name: form.get(f"{name}-{item_id}") or "" for name in ("confidence", "verdict", "note", "matched")},
    }


def _outdated(assignment: Assignment) -> bool:
    if not assignment.can_submit or assignment.purpose != Purpose.REVIEW:
        return False
    waiting = query(_WAITING, {"round": assignment.round_id, "status": str(WAITS_IN[assignment.role])})
    return {revision_id for (revision_id,) in waiting}.isdisjoint(assignment.revision_ids)


def _paradigms(assignment: Assignment, items: list[dict[str, Any]]) -> dict[str, dict[str, Any]]:
    codes = {item["paradigm"] for item in items if item.get("paradigm")}
    if not codes:
        return {}
    nodes = assignment.member.project.taxonomy.filter(code__in=codes).select_related("current")
    return {node.code: text_of(node) for node in nodes}


def round_context(
    assignment: Assignment, sent: QueryDict, errors: dict[str, str], added: dict[str, str]
) -> dict[str, Any]:
    """After a refusal the form holds what was sent, and otherwise the draft. `added` are texts that grew elsewhere."""
    shown, member = assignment_record(assignment), assignment.member
    scenario, items = shown["scenario"], shown["items"]
    draft = draft_of(assignment)
    typed = MultiValueDict(
        dict(sent.lists()) | {name: [text] for name, text in added.items()} if errors or added else draft
    )
    paradigms = _paradigms(assignment, items)
    for item in items:
        item["typed"] = typed_for(typed, item["id"])
        item["errors"] = [message for field, message in errors.items() if item["id"] in field.split(".")]
        item["paradigm_text"] = paradigms.get(item.get("paradigm"))
    for each in (scenario, *items):
        each["diff"] = diff_wording(each["earlier"], each) if each.get("earlier") else []
    scenario["paragraphs"] = marked_paragraphs(scenario["story"], [item.get("evidence", []) for item in items])
    return {
        "member": member,
        "assignment": shown,
        "over": not assignment.can_submit or shown["state"] == SeatState.SAW_KEY,
        "outdated": _outdated(assignment),
        "typed": typed,
        "errors": errors,
        "added": bool(added),
        "draft_seen": digest_of(draft),
        "story_checked": assignment.checked_at is not None,
        **own_work.heading_figures(member),
        "confidences": [(str(value), label) for value, label in Confidence.choices],
        "verdicts": _ON_A_DISPUTE if assignment.purpose == Purpose.DISPUTE else Verdict.choices,
        "problems": [(*choice, key) for choice, key in zip(Problem.choices, _PROBLEM_KEYS, strict=True)],
    }
