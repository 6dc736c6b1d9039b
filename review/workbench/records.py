"""An assignment as its holder may see it at its stage. Pages and the API get this, and never the rows behind it."""

from typing import Any

from annotation.enums import Status, Via
from annotation.keys import reveal
from annotation.models import Item
from annotation.records import Record, question_of
from annotation.turns import TURN_FIELDS, reaction_to
from review.enums import Purpose, SeatState, Stage
from review.exercises.catches import planted_keys
from review.models import Answer, Assignment, Dispute, Outcome, TurnAnswer
from review.rounds.history import anonymous_review
from review.rounds.queue import seat_status
from review.workbench.corrections import own_corrections
from review.workbench.earlier_text import earlier_question, earlier_story, lineages
from review.workbench.intent import key_intent, variant_intent
from review.workbench.shown_flags import show_flags, with_open_flags
from review.workbench.stages import answers_of, revisions_of
from review.workbench.turns import conversation_of, turn_answers_of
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
        "episode": assignment.is_episode,
        "uncounted": uncounted_of(assignment),
    }
    if assignment.stage in (Stage.INSPECT, Stage.DONE):
        return shown | _with_keys(assignment)
    if assignment.can_submit and seat_status(assignment).blindness_lost:
        shown["state"] = SeatState.SAW_KEY
    [(story, language)] = query(_STORY, {"round": assignment.round_id})
    return shown | {"scenario": {"story": story, "language": language}, "items": _questions(assignment)}


def _questions(assignment: Assignment) -> list[Record]:
    if assignment.stage != Stage.SOLVE:
        return []
    if assignment.is_episode:
        return conversation_of(assignment)
    return [question_of(each) for each in revisions_of(assignment)]


def _content(record: Record) -> Record:
    names = ("id", "type", "question", "options", *_KEY_FIELDS, *(TURN_FIELDS if record["turn"] else ()))
    return {name: record[name] for name in names}


def _keyed(record: Record, answer: Answer | TurnAnswer) -> Record:
    reaction = {"reaction": reaction_to(record, answer.given)} if record["turn"] else {}
    return _content(record) | reaction | {"own_answer": answer.given, "confidence": answer.confidence}


def _later(assignment: Assignment) -> list[Record]:
    if not assignment.later_ids:
        return []
    shown = reveal(viewer=assignment.member.user, revision_ids=assignment.later_ids, via=Via.INSPECT)
    items = Item.objects.filter(pk__in=[each["id"] for each in shown])
    discarded = set(items.filter(status=Status.DISCARDED).values_list("pk", flat=True))
    return [_content(each) | {"discarded": each["id"] in discarded} for each in shown]


def _replayed(assignment: Assignment, records: dict[str, Record]) -> list[Record]:
    replayed = [each for each in assignment.shown_ids if each not in assignment.revision_ids]
    answers = turn_answers_of(assignment) if replayed else {}
    return [_keyed(records[each], answers[each]) for each in replayed]


def _with_keys(assignment: Assignment) -> dict[str, Any]:
    shown = reveal(viewer=assignment.member.user, revision_ids=assignment.shown_ids, via=Via.INSPECT)
    records = dict(zip(assignment.shown_ids, shown, strict=True))
    finished = assignment.stage == Stage.DONE
    answers = assignment.answers.select_related("review") if finished else answers_of(assignment)
    own = {answer.revision_id: answer for answer in answers}
    disputes = _disputes(assignment) if assignment.adjudicates else {}
    corrections = own_corrections(assignment) if finished else {}
    planted = planted_keys(assignment)
    histories, kind = lineages(assignment.revision_ids), shown[0]["variant"]
    items = []
    for revision_id, lineage in zip(assignment.revision_ids, histories, strict=True):
        answer = own[revision_id]
        item = _keyed(records[revision_id], answer) | {"matched": answer.matched}
        item["answer"] = planted.get(revision_id, item["answer"])
        item |= {"earlier": earlier_question(lineage), "key_meant_to": key_intent(kind, lineage)}
        item |= disputes.get(revision_id, {})
        if finished:
            item |= {name: getattr(answer.review, name) for name in VERDICT_FIELDS} | corrections[revision_id]
        items.append(item)
    scenario = {name: shown[0][name] for name in ("story", "language", "knowledge")}
    scenario |= {"earlier": earlier_story(assignment.round_id), "variant": variant_intent(kind, histories)}
    if not assignment.is_episode:
        return {"scenario": scenario, "items": items}
    later = {"later": _later(assignment), "later_left_out": assignment.later_left_out}
    return {"scenario": scenario, "items": items, "replayed": _replayed(assignment, records), **later}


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
