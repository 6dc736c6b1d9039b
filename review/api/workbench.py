from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.enums import ItemType, Skill
from review.access import own_assignment
from review.enums import Confidence, KeyIntent, Problem, Purpose, SeatState, Stage, Uncounted, Verdict
from review.workbench import own_work, stages
from review.workbench.claiming import claim_next
from review.workbench.corrections import correct_verdicts
from review.workbench.records import assignment_record
from review.workbench.turns import submit_turn
from sombench_core.api import Input, read


class AssignedItemShape(serializers.Serializer):
    """From `inspect` on it also holds the key; an adjudicator's also `reviews`, `flags` and `disputed_because`."""

    id = serializers.CharField()
    type = serializers.ChoiceField(ItemType.values)
    question = serializers.CharField()
    options = serializers.ListField(child=serializers.CharField())
    answer = serializers.ListField(child=serializers.CharField(), required=False)
    reference = serializers.CharField(required=False)
    points = serializers.ListField(child=serializers.CharField(), required=False)
    rationale = serializers.CharField(required=False)
    turn = serializers.IntegerField(required=False, help_text="In an episode, from 1.")
    event = serializers.CharField(required=False, help_text="In an episode: what happens before the question.")
    reaction = serializers.CharField(required=False, help_text="In an episode: what followed your answer.")
    reactions = serializers.ListField(child=serializers.CharField(), required=False)
    skill = serializers.ChoiceField(Skill.values, required=False, allow_null=True)
    moves = serializers.ListField(child=serializers.CharField(allow_null=True), required=False)
    own_answer = serializers.JSONField(required=False)
    confidence = serializers.ChoiceField(Confidence.values, required=False, allow_null=True)
    matched = serializers.BooleanField(required=False, allow_null=True)
    earlier = serializers.JSONField(required=False, help_text="The wording in an earlier revision or the parent.")
    key_meant_to = serializers.ChoiceField(
        KeyIntent.values, required=False, allow_null=True, help_text="In a variant, beside the parent's key."
    )
    flags = serializers.ListField(child=serializers.DictField(), required=False, help_text="`kind` and `detail`.")
    corrections = serializers.ListField(
        child=serializers.DictField(),
        required=False,
        help_text="At `done`: each with its verdict, the `earlier` one, its `reason`, and whether it was `applied`.",
    )
    correctable = serializers.BooleanField(required=False)
    discarded = serializers.BooleanField(required=False, help_text="Of a turn in `later`.")


class VariantIntentShape(serializers.Serializer):
    kind = serializers.CharField()
    meaning = serializers.CharField(help_text="What every variant of this kind is meant to change.")
    change = serializers.CharField(help_text="What its writer says that this one changes. May be empty.")


class UncountedShape(serializers.Serializer):
    reason = serializers.ChoiceField(Uncounted.values)
    items = serializers.ListField(child=serializers.CharField(), help_text="The ids of the items concerned.")
    detail = serializers.CharField()


class AssignmentShape(serializers.Serializer):
    id = serializers.CharField()
    role = serializers.ChoiceField([Role.REVIEWER.value, Role.ADJUDICATOR.value])
    purpose = serializers.ChoiceField([Purpose.REVIEW.value, Purpose.CALIBRATION.value])
    stage = serializers.ChoiceField(Stage.values)
    state = serializers.ChoiceField(SeatState.values)
    scenario = inline_serializer(
        "Story",
        {
            "story": serializers.CharField(),
            "language": serializers.CharField(),
            "variant": VariantIntentShape(required=False, allow_null=True, help_text="From `inspect` on."),
        },
    )
    episode = serializers.BooleanField(help_text="If so, stage 2 is sent to `turns`, and not to `answers`.")
    items = AssignedItemShape(many=True, help_text="Of an episode at `solve`, the turns reached.")
    replayed = AssignedItemShape(
        many=True, required=False, help_text="Of an episode, from `inspect` on: the turns that take no verdict."
    )
    later = AssignedItemShape(
        many=True, required=False, help_text="Of an episode, from `inspect` on: the turns after those played, to read."
    )
    later_left_out = serializers.BooleanField(
        required=False, help_text="The episode has more turns, but the next waits in another round."
    )
    uncounted = UncountedShape(allow_null=True, help_text="Set if the round is over, and some of it doesn't count.")


class CheckInput(Input):
    coherent = serializers.BooleanField()
    boundaries_clear = serializers.BooleanField()
    note = serializers.CharField(allow_blank=True, default="")


class AnswersInput(Input):
    answers = serializers.DictField(help_text="By item id: a list of letters, or the text for an open item.")
    confidence = serializers.DictField(required=False, help_text="By item id: 1 a guess, 2 fairly sure, 3 certain.")


class TurnInput(Input):
    item = serializers.CharField()
    answer = serializers.JSONField(help_text="A list of letters, or the text for an open turn.")
    confidence = serializers.JSONField(
        required=False, allow_null=True, help_text="1 a guess, 2 fairly sure, 3 certain."
    )


class VerdictShape(serializers.Serializer):
    verdict = serializers.ChoiceField(Verdict.values)
    problems = serializers.ListField(child=serializers.ChoiceField(Problem.values), required=False)
    note = serializers.CharField(required=False)
    matched = serializers.BooleanField(required=False, help_text="Open items: did your answer match the reference?")
    proposal = serializers.DictField(
        required=False,
        help_text="With `revise`: any of `story`, `question`, `options`, `answer`, `reference` and `rationale`; "
        "of a turn, also `event` and `reactions`.",
    )


class VerdictsInput(Input):
    verdicts = serializers.DictField()


class CorrectionsInput(Input):
    verdicts = serializers.DictField()
    reason = serializers.CharField()


class SkipInput(Input):
    reason = serializers.CharField()


_NEXT: dict[str, Any] = {"request": None, "responses": {200: AssignmentShape, 204: None}}


def _next(request: Request, slug: str, role: Role) -> Response:
    assignment = claim_next(member=member_of(request, slug), role=role)
    return Response(assignment_record(assignment)) if assignment else Response(status=204)


@extend_schema(**_NEXT)
@api_view(["POST"])
def next_review(request: Request, slug: str) -> Response:
    """The caller's open review, or a new one."""
    return _next(request, slug, Role.REVIEWER)


@extend_schema(**_NEXT)
@api_view(["POST"])
def next_adjudication(request: Request, slug: str) -> Response:
    """The caller's open adjudication, or a new one."""
    return _next(request, slug, Role.ADJUDICATOR)


@extend_schema(responses=AssignmentShape)
@api_view(["GET"])
def assignment_detail(request: Request, assignment_id: str) -> Response:
    """One's own assignment, at its stage."""
    return Response(assignment_record(own_assignment(request, assignment_id)))


@extend_schema(request=CheckInput, responses=AssignmentShape)
@api_view(["POST"])
def scenario_check(request: Request, assignment_id: str) -> Response:
    """Stage 1."""
    assignment = own_assignment(request, assignment_id)
    stages.submit_scenario_check(assignment=assignment, **read(CheckInput, request.data))
    return Response(assignment_record(assignment))


@extend_schema(request=AnswersInput, responses=AssignmentShape)
@api_view(["POST"])
def answers(request: Request, assignment_id: str) -> Response:
    """Stage 2. The reply holds the keys."""
    assignment = own_assignment(request, assignment_id)
    stages.submit_answers(assignment=assignment, **read(AnswersInput, request.data))
    return Response(assignment_record(assignment))


@extend_schema(request=TurnInput, responses=AssignmentShape)
@api_view(["POST"])
def turns(request: Request, assignment_id: str) -> Response:
    """Stage 2 of an episode: locks one answer. The reply holds its reaction, and the next turn or else the keys."""
    assignment = own_assignment(request, assignment_id)
    submit_turn(assignment=assignment, **read(TurnInput, request.data))
    return Response(assignment_record(assignment))


@extend_schema(
    request=inline_serializer("Verdicts", {"verdicts": serializers.DictField(child=VerdictShape())}),
    responses=AssignmentShape,
)
@api_view(["POST"])
def verdicts(request: Request, assignment_id: str) -> Response:
    """Stage 3."""
    assignment = own_assignment(request, assignment_id)
    stages.submit_verdicts(assignment=assignment, **read(VerdictsInput, request.data))
    return Response(assignment_record(assignment))


@extend_schema(
    request=inline_serializer(
        "Corrections", {"verdicts": serializers.DictField(child=VerdictShape()), "reason": serializers.CharField()}
    ),
    responses=AssignmentShape,
)
@api_view(["POST"])
def corrections(request: Request, assignment_id: str) -> Response:
    """Correct some of one's verdicts. After an item's outcome, this flags the item and tells the leads instead."""
    assignment = own_assignment(request, assignment_id)
    correct_verdicts(assignment=assignment, **read(CorrectionsInput, request.data))
    return Response(assignment_record(assignment))


@extend_schema(request=SkipInput, responses=AssignmentShape)
@api_view(["POST"])
def skip(request: Request, assignment_id: str) -> Response:
    """Give the seat back. Not possible once the keys have been shown."""
    assignment = own_assignment(request, assignment_id)
    stages.skip(assignment=assignment, **read(SkipInput, request.data))
    return Response(assignment_record(assignment))


@extend_schema(responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def my_progress(request: Request, slug: str) -> Response:
    """The caller's finished `rounds` and `items`, under `today`, `week` and `total`."""
    return Response(own_work.progress_of(member_of(request, slug)))
