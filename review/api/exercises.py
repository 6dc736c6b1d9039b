from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import check_role, member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.api.serializers import KeysQuery
from review.access import find_exercise
from review.enums import Purpose
from review.exercises import audits, calibrations, catches, debrief, tables
from review.models import Exercise
from sombench_core.api import Input, read
from sombench_core.responses import CsvQuery, TablesShape, tables_response

_FIGURES: dict[str, Any] = {"parameters": [CsvQuery], "responses": TablesShape}


class CalibrationInput(Input):
    name = serializers.CharField()
    scenarios = serializers.ListField(child=serializers.CharField(), help_text="Scenario ids, in the order to serve.")


class CalibrationChange(Input):
    conclusions = serializers.CharField(required=False, allow_blank=True)
    closed = serializers.BooleanField(required=False)


class CatchesInput(Input):
    count = serializers.IntegerField(help_text="How many unreviewed scenarios to take out of the bank.")
    batch = serializers.CharField(default="", allow_blank=True)


class RateInput(Input):
    one_in = serializers.IntegerField(allow_null=True, help_text="One round in this many is a catch. Null stops them.")


class AuditInput(Input):
    size = serializers.IntegerField()
    seed = serializers.IntegerField(required=False, min_value=0, max_value=audits.MAX_SEED)


@extend_schema(methods=["GET"], operation_id="calibrations_list", responses=OpenApiTypes.OBJECT)
@extend_schema(methods=["POST"], request=CalibrationInput, responses={201: OpenApiTypes.OBJECT})
@api_view(["GET", "POST"])
def calibration_list(request: Request, slug: str) -> Response:
    """List the calibrations, or as a lead open one. Its unverified items go on hold."""
    member = member_of(request, slug)
    if request.method == "GET":
        return Response({"results": calibrations.list_calibrations(member), "next": None})
    check_role(member, Role.LEAD)
    asked = read(CalibrationInput, request.data)
    exercise, held = calibrations.open_calibration(member=member, name=asked["name"], scenario_ids=asked["scenarios"])
    return Response({"id": exercise.pk, "held": held}, status=201)


@extend_schema(methods=["GET"], parameters=[CsvQuery], responses=OpenApiTypes.OBJECT)
@extend_schema(methods=["PATCH"], request=CalibrationChange, responses=OpenApiTypes.OBJECT)
@api_view(["GET", "PATCH"])
def calibration_detail(request: Request, slug: str, calibration_id: str) -> HttpResponse:
    """The debrief, of the scenarios that the caller finished or skipped. A lead can close it and write conclusions."""
    member = member_of(request, slug)
    exercise = find_exercise(member, Purpose.CALIBRATION, calibration_id)
    if request.method == "PATCH":
        check_role(member, Role.LEAD)
        calibrations.change_calibration(member=member, exercise=exercise, **read(CalibrationChange, request.data))
    shown = debrief.debrief(viewer=member, exercise=exercise)
    return tables_response(request, tables.debrief_tables(member, exercise, shown), **shown)


@extend_schema(methods=["GET"], **_FIGURES)
@extend_schema(methods=["POST"], request=CatchesInput, responses={201: TablesShape})
@extend_schema(methods=["PATCH"], request=RateInput, responses=TablesShape)
@api_view(["GET", "POST", "PATCH"])
def catch_pool(request: Request, slug: str) -> HttpResponse:
    """Who notices catch items; add some; or set how often they come. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "POST":
        catches.add_catches(member=member, **read(CatchesInput, request.data))
    elif request.method == "PATCH":
        catches.set_rate(member=member, **read(RateInput, request.data))
    pool = catches.pool_of(member.project)
    figures, _listed = tables.catch_tables(member)
    one_in = pool.one_in if pool and not pool.closed_at else None
    return tables_response(request, figures, status=201 if request.method == "POST" else 200, one_in=one_in)


@extend_schema(request=None, responses=inline_serializer("Withdrawn", {"returned": serializers.BooleanField()}))
@api_view(["POST"])
def withdraw_catch(request: Request, slug: str, catch_id: str) -> Response:
    """Stop serving and counting a catch. If nobody was served it, its items return to the bank. Leads only."""
    return Response({"returned": catches.withdraw(member=member_of(request, slug, Role.LEAD), catch_id=catch_id)})


def _audit_response(request: Request, member: Member, exercise: Exercise, status: int = 200) -> HttpResponse:
    asked_for_keys = read(KeysQuery, request.query_params)["keys"]
    figures = tables.sample_tables(member, audits.findings_of(exercise), asked_for_keys=asked_for_keys)
    return tables_response(request, figures, status=status, id=exercise.pk)


@extend_schema(methods=["GET"], operation_id="audits_list", **_FIGURES)
@extend_schema(methods=["POST"], request=AuditInput, responses={201: TablesShape})
@api_view(["GET", "POST"])
def audit_samples(request: Request, slug: str) -> HttpResponse:
    """Each audit's residual error rate, or draw a new sample. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "POST":
        return _audit_response(request, member, audits.open_audit(member=member, **read(AuditInput, request.data)), 201)
    found = [audits.findings_of(each) for each in audits.audits_of(member.project)]
    return tables_response(request, [tables.audits_table(slug, found)])


@extend_schema(parameters=[CsvQuery, KeysQuery], responses=TablesShape)
@api_view(["GET"])
def audit_sample(request: Request, slug: str, audit_id: str) -> HttpResponse:
    """One audit, with the items that weren't passed. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    return _audit_response(request, member, find_exercise(member, Purpose.AUDIT, audit_id))


@extend_schema(request=None, responses=TablesShape)
@api_view(["POST"])
def close_audit(request: Request, slug: str, audit_id: str) -> HttpResponse:
    """Offer no more of the sample. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    exercise = find_exercise(member, Purpose.AUDIT, audit_id)
    audits.close_audit(member=member, exercise=exercise)
    return _audit_response(request, member, exercise)


@extend_schema(request=None, responses=inline_serializer("Reopened", {"reopened": serializers.IntegerField()}))
@api_view(["POST"])
def reopen_flagged(request: Request, slug: str, audit_id: str) -> Response:
    """Send the items that the audit didn't pass back to review. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    exercise = find_exercise(member, Purpose.AUDIT, audit_id)
    return Response({"reopened": audits.reopen_flagged(member=member, exercise=exercise)})
