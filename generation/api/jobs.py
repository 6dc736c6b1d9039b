from collections.abc import Callable
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.models import Member, Role
from annotation.access import find_item
from annotation.api.serializers import ContentInput, FilterInput, ItemShape, KeysQuery
from annotation.enums import Length, Perspective, Via
from annotation.filters import ItemFilter
from annotation.listing import check_consent
from generation import prompts
from generation.access import find_draft, find_writing_job
from generation.hardening import plan_hardening
from generation.plans import MAX_SEED, JobPlan, JobRequest
from generation.repairs import plan_accepting, plan_draft_repair
from generation.results import finished_units, reveal_units
from generation.rewrites import plan_rewrites
from generation.scenarios import plan_scenarios
from jobs.api.jobs import JobShape, job_record
from review.api.repair import repair_reply
from sombench_core.api import Input, PageQuery, page_of, read


def _names(*, required: bool = False) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=required)


class OrderInput(Input):
    writer = serializers.CharField(help_text="An endpoint's name.")
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    token_budget = serializers.IntegerField(min_value=1, max_value=10**15, required=False, allow_null=True)
    dry_run = serializers.BooleanField(default=False, help_text="Only preview the job.")


class BatchInput(OrderInput):
    draft = serializers.BooleanField(required=False)
    batch = serializers.CharField(required=False)


class ScenariosInput(BatchInput):
    paradigm = _names()
    perspective = serializers.ChoiceField(Perspective.values, required=False)
    length = serializers.ChoiceField(Length.values, required=False)
    per_cell = serializers.IntegerField(required=False)
    only_empty = serializers.BooleanField(required=False)


class VariantsInput(BatchInput):
    filter = FilterInput(default=dict)
    limit = serializers.IntegerField(min_value=1, required=False)


class RewritesInput(VariantsInput):
    kind = serializers.ListField(child=serializers.ChoiceField(prompts.REWRITE_KINDS))


class HardeningInput(VariantsInput):
    probe = _names(required=True)
    judge = _names()
    samples = serializers.IntegerField(required=False)
    variants = serializers.IntegerField(required=False)
    rounds = serializers.IntegerField(required=False)


class PreviewShape(serializers.Serializer):
    scenarios = serializers.IntegerField()
    items = serializers.IntegerField()
    review_seats = serializers.IntegerField()
    most_calls = serializers.IntegerField()
    sample_prompt = serializers.CharField()
    warnings = _names()


class PromptShape(serializers.Serializer):
    name = serializers.CharField()
    language = serializers.CharField()
    version = serializers.IntegerField(source="number")
    text = serializers.CharField()


class PromptInput(Input):
    base = serializers.IntegerField(help_text="The version that the edit started from.")
    text = serializers.CharField()


class AcceptInput(ContentInput):
    note = serializers.CharField(default="")
    dry_run = serializers.BooleanField(default=False)


_PLANNED = {200: PreviewShape, 201: JobShape}


def _preview_or_start(member: Member, asked: dict[str, Any], planner: Callable[..., JobPlan], **more: Any) -> Response:
    dry_run = asked.pop("dry_run")
    common = {name: asked.pop(name) for name in ("writer", "seed", "token_budget", "draft", "batch") if name in asked}
    if "filter" in asked:
        asked["wanted"] = ItemFilter.clean(member.project, asked.pop("filter"))
    plan = planner(JobRequest(member.project, member.user, **common), **asked, **more)
    if dry_run:
        return Response({**plan.counts, "sample_prompt": plan.sample_prompt(Via.API), "warnings": plan.warnings})
    return Response(job_record(plan.start()), status=201)


@extend_schema(request=ScenariosInput, responses=_PLANNED)
@api_view(["POST"])
def generations(request: Request, slug: str) -> Response:
    """Have a model write scenarios. Leads only."""
    return _preview_or_start(member_of(request, slug, Role.LEAD), read(ScenariosInput, request.data), plan_scenarios)


@extend_schema(request=RewritesInput, responses=_PLANNED)
@api_view(["POST"])
def rewrites(request: Request, slug: str) -> Response:
    """Controlled rewrites of the scenarios that the filter touches. Leads only."""
    return _preview_or_start(member_of(request, slug, Role.LEAD), read(RewritesInput, request.data), plan_rewrites)


@extend_schema(request=HardeningInput, responses=_PLANNED)
@api_view(["POST"])
def hardenings(request: Request, slug: str) -> Response:
    """Failure-driven hardening of the items that the filter matches. Leads only."""
    return _preview_or_start(member_of(request, slug, Role.LEAD), read(HardeningInput, request.data), plan_hardening)


@extend_schema(request=OrderInput, responses=_PLANNED)
@api_view(["POST"])
def draft_repairs(request: Request, item_id: str) -> Response:
    """Ask for a draft repair from the reviewers' notes. It appears in the job's results. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    return _preview_or_start(member, read(OrderInput, request.data), plan_draft_repair, item=item)


@extend_schema(request=AcceptInput, responses={201: ItemShape, 200: OpenApiTypes.OBJECT})
@api_view(["POST"])
def accept_draft(request: Request, candidate_id: str) -> Response:
    """Make the draft, with any fields that you change, a new revision. Leads only."""
    member, item, draft = find_draft(request, candidate_id)
    values = read(AcceptInput, request.data)
    note, dry_run = values.pop("note"), values.pop("dry_run")
    repair = plan_accepting(member=member, item=item, draft=draft, note=note, values=values)
    return repair_reply(member, item, repair, dry_run=dry_run)


@extend_schema(parameters=[PageQuery, KeysQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def results(request: Request, job_id: str) -> Response:
    """Each finished unit's candidates and measurements. Leads only; one who also takes seats must send `keys=true`."""
    member, job = find_writing_job(request, job_id)
    check_consent(member, read(KeysQuery, request.query_params)["keys"])
    units, next_url = page_of(request, finished_units(job), by="number")
    return Response({"results": reveal_units(viewer=member.user, units=units, via=Via.API), "next": next_url})


@extend_schema(methods=["GET"], responses=PromptShape)
@extend_schema(methods=["PUT"], request=PromptInput, responses=PromptShape)
@api_view(["GET", "PUT"])
def prompt_detail(request: Request, slug: str, prompt: str) -> Response:
    """A prompt's current version, or a new one. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "PUT":
        prompts.edit_prompt(project=member.project, name=prompt, actor=member.user, **read(PromptInput, request.data))
    return Response(PromptShape(prompts.versions_of(member.project, prompt)[0]).data)
