import json
from typing import Any

from django.db.models import F
from django.http import FileResponse, HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.access import member_of
from accounts.models import Role
from annotation.enums import Via
from annotation.keys import check_consent
from evaluation.access import run_for_lead
from evaluation.api import serializers as shapes
from evaluation.reports import downloads
from evaluation.reports.answers import asked_facets, matching
from evaluation.reports.board_tables import BoardTables
from evaluation.reports.cell_rows import answers_link
from evaluation.reports.diagnosis_tables import diagnosis_tables
from evaluation.reports.doubtful_items import left_out
from evaluation.reports.leaderboard import leaderboard
from evaluation.reports.people_tables import people_tables
from evaluation.reports.report_tables import ReportTables
from evaluation.reports.run_report import RunReport
from evaluation.reports.suspects import revealed_table, suspects_of
from evaluation.runs.listing import run_records, runs_of
from evaluation.runs.planning import RunPlan
from evaluation.runs.records import with_texts
from evaluation.runs.request import follow_up, request_from
from evaluation.runs.unfinished import preview_of, start_or_carry_on
from evaluation.runs.withdrawing import restore_run, withdraw_run
from releases.exporting import find_release
from sombench_core.api import PageQuery, list_shape, page_of, read
from sombench_core.table_responses import TablesShape, tables_reply

_PLANNED = {200: OpenApiTypes.OBJECT, 201: shapes.StartedShape}


def _preview_or_start(plan: RunPlan, asked: dict[str, Any]) -> Response:
    preview = preview_of(plan, new_run=asked["new_run"])
    if asked["dry_run"]:
        return Response(preview)
    started = [start_or_carry_on(plan, planned, new_run=asked["new_run"]) for planned in plan.runs]
    told = {name: preview[name] for name in ("warnings", "unfinished")}
    return Response({"runs": run_records(started), **told}, status=201)


@extend_schema(methods=["GET"], parameters=[PageQuery], responses=list_shape("RunList", shapes.RunShape))
@extend_schema(methods=["POST"], request=shapes.StartInput, responses=_PLANNED)
@api_view(["GET", "POST"])
def runs(request: Request, slug: str) -> Response:
    """List the runs, oldest first, or start one for each model. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "GET":
        found, next_url = page_of(request, runs_of(member.project).annotate(number=F("job__number")), by="number")
        return Response({"results": run_records(found), "next": next_url})
    asked = read(shapes.StartInput, request.data)
    if "replies" in asked:
        asked["replies"] = "\n".join(map(json.dumps, asked["replies"])).encode()
    return _preview_or_start(RunPlan(request_from(member.project, member.user, asked)), asked)


@extend_schema(request=shapes.PromptsInput, responses={(200, "application/jsonl"): OpenApiTypes.BINARY})
@api_view(["POST"])
def prompts(request: Request, slug: str) -> FileResponse:
    """A run's prompts, as an OpenAI batch file. Leads only; one who also takes seats must send `keys`."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(shapes.PromptsInput, request.data)
    check_consent(member, asked["keys"])
    return downloads.prompts_file(RunPlan(request_from(member.project, member.user, asked)))


def _follow_up(request: Request, run_id: str, shape: type[shapes.SpendingInput]) -> Response:
    member, run = run_for_lead(request, run_id)
    asked = read(shape, request.data)
    return _preview_or_start(RunPlan(follow_up(run, member.user, asked)), asked)


@extend_schema(request=shapes.RejudgeInput, responses=_PLANNED)
@api_view(["POST"])
def rejudge(request: Request, run_id: str) -> Response:
    """Judge the stored answers again, as a new run. Leads only."""
    return _follow_up(request, run_id, shapes.RejudgeInput)


@extend_schema(request=shapes.RetryInput, responses=_PLANNED)
@api_view(["POST"])
def retry_cut_off(request: Request, run_id: str) -> Response:
    """Ask again for the replies that were cut off, under a larger limit, as a new run. Leads only."""
    return _follow_up(request, run_id, shapes.RetryInput)


@extend_schema(request=shapes.WithdrawRunInput, responses=shapes.RunShape)
@api_view(["POST"])
def withdraw(request: Request, run_id: str) -> Response:
    """Take a run off the leaderboard, and cancel it if it is unfinished. Nothing is deleted. Leads only."""
    member, run = run_for_lead(request, run_id)
    withdraw_run(run=run, actor=member.user, **read(shapes.WithdrawRunInput, request.data))
    return Response(run_records([run])[0])


@extend_schema(request=None, responses=shapes.RunShape)
@api_view(["POST"])
def restore(request: Request, run_id: str) -> Response:
    """Put a withdrawn run back. Leads only."""
    member, run = run_for_lead(request, run_id)
    restore_run(run=run, actor=member.user)
    return Response(run_records([run])[0])


def _figures(request: Request, run_id: str) -> RunReport:
    member, run = run_for_lead(request, run_id)
    asked = read(shapes.ScoresQuery, request.query_params)
    if run.is_trial:
        check_consent(member, asked["keys"])
    return RunReport(run, viewer=member.user, without=asked["without"])


@extend_schema(operation_id="run_retrieve", parameters=[shapes.ScoresQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def run_detail(request: Request, run_id: str) -> HttpResponse:
    """A run with its manifest, report and cautions. Leads only; for a trial, one who takes seats sends `keys=true`."""
    results = _figures(request, run_id)
    people = results.people()
    if "csv" in request.query_params:
        tables = ReportTables(results.manifest, results.report, answers_link(run_id)).all()
        return tables_reply(request, [*tables, *people_tables(people, "people")])
    [record] = run_records([results.run])
    record |= {"people": people, "left_out": results.left_out.record()}
    return Response(record | {"cautions": results.cautions, "manifest": results.manifest, "report": results.report})


@extend_schema(parameters=[shapes.ScoresQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def diagnosis(request: Request, run_id: str) -> HttpResponse:
    """The weakest paradigms and typical errors, with no test text. Leads only; a trial's counts as keys."""
    results = _figures(request, run_id)
    found = results.diagnosis()
    if "csv" in request.query_params:
        return tables_reply(request, diagnosis_tables(found, answers_link(run_id)))
    return Response(found | {"left_out": results.left_out.record()})


@extend_schema(parameters=[shapes.AnswersQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def answers(request: Request, run_id: str) -> Response:
    """The records behind a cell, as records.jsonl has them. Leads only; one who takes seats sends `keys=true`."""
    member, run = run_for_lead(request, run_id)
    asked = read(shapes.AnswersQuery, request.query_params)
    check_consent(member, asked["keys"])
    records = RunReport(run, viewer=member.user, without=asked["without"]).records
    # By place before any facet is matched, so that answers which are scored meanwhile shift nothing.
    places = {id(record): place for place, record in enumerate(records, 1)}
    found = [record for record in matching(records, asked_facets(asked)) if places[id(record)] > asked["after"]]
    page = found[: asked["limit"]]
    body: dict[str, Any] = {"results": list(with_texts(run, page, viewer=member.user)), "next": None}
    if len(found) > len(page):
        body["next"] = replace_query_param(request.build_absolute_uri(), "after", places[id(page[-1])])
    return Response(body)


@extend_schema(parameters=[shapes.DownloadQuery], responses={(200, "application/zip"): OpenApiTypes.BINARY})
@api_view(["GET"])
def download(request: Request, run_id: str) -> FileResponse:
    """The run's folder or its public form as a zip, or its report as one HTML file. Leads only."""
    member, run = run_for_lead(request, run_id)
    asked = read(shapes.DownloadQuery, request.query_params)
    if downloads.holds_keys(run, asked["form"]):
        check_consent(member, asked["keys"])
    return downloads.run_file(run, member.user, asked["form"])


@extend_schema(parameters=[shapes.BoardQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def release_leaderboard(request: Request, slug: str, version: str) -> HttpResponse:
    """A board for each protocol. Leads only."""
    release = find_release(member_of(request, slug, Role.LEAD).project, version)
    omitted = left_out(release, read(shapes.BoardQuery, request.query_params)["without"])
    found = leaderboard(release, omitted.ids) | {"left_out": omitted.record()}
    if "csv" in request.query_params:
        tables = [table for board in found["boards"] for table in BoardTables(board, found["names"]).all()]
        return tables_reply(request, tables)
    return Response(found)


@extend_schema(parameters=[shapes.FiguresQuery], responses=TablesShape)
@api_view(["GET"])
def suspects(request: Request, slug: str, version: str) -> HttpResponse:
    """Items that most models or participants answer the same wrong way. Leads only; it holds keys."""
    member = member_of(request, slug, Role.LEAD)
    release = find_release(member.project, version)
    check_consent(member, read(shapes.FiguresQuery, request.query_params)["keys"])
    return tables_reply(request, [revealed_table(member, suspects_of(release), Via.API)])
