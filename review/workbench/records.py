"""An assignment as its holder may see it at its stage. Pages and the API get this, and never the rows behind it."""

from typing import Any

from annotation.enums import Via
from annotation.keys import reveal
from annotation.records import Record, question_of
from review.enums import Purpose, SeatState, Stage
from review.exercises.catches import planted_keys
from review.models import Assignment, Dispute, Outcome
from review.rounds.history import anonymous_review
from review.rounds.queue import seat_status
from review.workbench.corrections import own_corrections
from review.workbench.earlier_text import earlier_question, earlier_story, lineages
from review.workbench.intent import key_intent, variant_intent
from review.workbench.shown_flags import show_flags, with_open_flags
from review.workbench.stages import answers_of, revisions_of
from review.workbench.uncounted import uncounted_of
from review.workbench.validation import VERDICT_FIELDS
from sombench_core.db import query

_KEY_FIELDS = ("answer", "reference", "points", "rationale", "evidence", "option_reasons", "paradigm")
_STORY = """
    SELECT s.story, s.language FROM review_round r JOIN annotation_scenariorevision s ON s.id = r.scenario_revision_id
    WHERE r.id = %(round)s"""


def shown_purpose(assignment: Assignment) -> str:
    """A catch, an audit or a dispute must look like any other round."""
    return Purpose.CALIBRATION if assignment.purpose == Purpose.CALIBRATION else Purpose.REVIEW


def assignment_record(assignment: Assignment) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "id": assignment.pk,
        "role": assignment.role,
        "stage": assignment.stage,
        "state": assignment.state,
        "purpose": shown_purpose(assignment),
        "uncounted": uncounted_of(assignment),
    }
    if assignment.stage in (Stage.INSPECT, Stage.DONE):
        return shown | _with_keys(assignment)
    if assignment.can_submit and seat_status(assignment).blindness_lost:
        shown["state"] = SeatState.SAW_KEY
    [(story, language)] = query(_STORY, {"round": assignment.round_id})
    items = [question_of(each) for each in revisions_of(assignment)] if assignment.stage == Stage.SOLVE else []
    return shown | {"scenario": {"story": story, "language": language}, "items": items}


def _with_keys(assignment: Assignment) -> dict[str, Any]:
    records = reveal(viewer=assignment.member.user, revision_ids=assignment.revision_ids, via=Via.INSPECT)
    finished = assignment.stage == Stage.DONE
    answers = assignment.answers.select_related("review") if finished else answers_of(assignment)
    own = {answer.revision_id: answer for answer in answers}
    disputes = _disputes(assignment) if assignment.adjudicates else {}
    corrections = own_corrections(assignment) if finished else {}
    planted = planted_keys(assignment)
    histories, kind = lineages(assignment.revision_ids), records[0]["variant"]
    items = []
    for revision_id, record, lineage in zip(assignment.revision_ids, records, histories, strict=True):
        answer = own[revision_id]
        item = {name: record[name] for name in ("id", "type", "question", "options", *_KEY_FIELDS)}
        item["answer"] = planted.get(revision_id, item["answer"])
        item |= {"own_answer": answer.given, "confidence": answer.confidence, "matched": answer.matched}
        item |= {"earlier": earlier_question(lineage), "key_meant_to": key_intent(kind, lineage)}
        item |= disputes.get(revision_id, {})
        if finished:
            item |= {name: getattr(answer.review, name) for name in VERDICT_FIELDS} | corrections[revision_id]
        items.append(item)
    scenario = {name: records[0][name] for name in ("story", "language", "knowledge")}
    scenario |= {"earlier": earlier_story(assignment.round_id), "variant": variant_intent(kind, histories)}
    return {"scenario": scenario, "items": items}


def _disputes(assignment: Assignment) -> dict[str, Record]:
    found = Outcome.objects.filter(revision_id__in=assignment.revision_ids, adjudication=None)
    after_release = {}
    if assignment.purpose == Purpose.DISPUTE:
        objections = Dispute.objects.filter(case__rounds=assignment.round_id).order_by("pk").values("source", "reason")
        after_release = {"disputed_because": "disputed_after_release", "objections": list(objections)}
    outcomes = list(with_open_flags(found.select_related("first__answer__assignment", "second__answer__assignment")))
    flags = show_flags(assignment, outcomes)
    return {
        outcome.revision_id: {
            "disputed_because": outcome.reason,
            "flags": flags[outcome.revision_id],
            **after_release,
            "reviews": [
                anonymous_review(each) | {"confidence": each.answer.confidence, "proposal": each.proposal}
                for each in (outcome.first, outcome.second)
            ],
        }
        for outcome in outcomes
    }
