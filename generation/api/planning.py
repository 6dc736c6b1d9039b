from collections.abc import Callable
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.access import find_item
from annotation.api.serializers import FilterInput
from annotation.enums import Length, Perspective, Via
from annotation.filters import ItemFilter
from generation import prompts
from generation.hardening.planning import plan_hardening
from generation.plans import MAX_SEED, JobPlan, make_plan
from generation.previews import Preview
from generation.repairs.planning import plan_draft_repair, plan_scenario_repairs
from generation.rewrites.planning import plan_rewrites
from generation.scenarios.planning import plan_scenarios
from jobs.api.jobs import JobShape, job_record
from sombench_core.api import Input, read


def _names(*, required: bool = False) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), required=required)


class OrderInput(Input):
    writer = serializers.CharField(help_text="An endpoint's name.")
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    token_budget = serializers.IntegerField(min_value=1, max_value=10**15, required=False, allow_null=True)
    screener = _names()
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
    episodes = serializers.BooleanField(required=False, help_text="Write episodes. A cell is then a paradigm.")
    turns = serializers.IntegerField(required=False, help_text="In each episode, 3 to 12. By default 4 to 6.")


class VariantsInput(BatchInput):
    filter = FilterInput(default=dict)
    limit = serializers.IntegerField(min_value=1, required=False)
    target = serializers.IntegerField(
        min_value=1, required=False, help_text="Plan an even sample, for about this many items with those that exist."
    )


class RewritesInput(VariantsInput):
    kind = serializers.ListField(child=serializers.ChoiceField(prompts.REWRITE_KINDS))
    retry_declined = serializers.BooleanField(required=False, help_text="Ask again for what a writer has declined.")


class HardeningInput(VariantsInput):
    probe = _names(required=True)
    judge = _names()
    samples = serializers.IntegerField(required=False)
    variants = serializers.IntegerField(required=False)
    rounds = serializers.IntegerField(required=False)


class ScenarioRepairsInput(OrderInput):
    filter = FilterInput(default=dict)
    items = serializers.ListField(child=serializers.CharField(), required=False, min_length=1, max_length=1000)
    limit = serializers.IntegerField(min_value=1, required=False)


class PreviewShape(serializers.Serializer):
    scenarios = serializers.IntegerField()
    items = serializers.IntegerField()
    review_seats = serializers.IntegerField()
    calls = serializers.IntegerField(help_text="If nothing is sent back to the writer. So are the tokens and cost.")
    most_calls = serializers.IntegerField()
    screening_calls = serializers.IntegerField(help_text="The screeners' share of `calls`.")
    tokens = serializers.IntegerField(help_text="A rough estimate.")
    cost = serializers.FloatField(allow_null=True, help_text="Null if an endpoint has no prices.")
    sample_prompt = serializers.CharField()
    warnings = _names()


class VariantsPreviewShape(PreviewShape):
    by_dimension = serializers.DictField(
        child=serializers.IntegerField(), allow_null=True, help_text="Planned items. Null if the caller takes seats."
    )
    reviewers = serializers.IntegerField()
    exposed_reviews = serializers.IntegerField(help_text="The least that there will be with this team.")


PLANNED = {200: PreviewShape, 201: JobShape}
_VARIANTS_PLANNED = PLANNED | {200: VariantsPreviewShape}


def preview_or_start(member: Member, asked: dict[str, Any], planner: Callable[..., JobPlan], **more: Any) -> Response:
    dry_run = asked.pop("dry_run")
    if "filter" in asked:
        asked["wanted"] = ItemFilter.clean(member.project, asked.pop("filter"))
    plan = make_plan(planner, member, asked | more)
    if dry_run:
        preview, sample = Preview.of(plan), plan.sample_prompt(Via.API)
        figures = plan.counts | plan.figures
        return Response({**figures, **preview.usage, "sample_prompt": sample, "warnings": preview.warnings})
    return Response(job_record(plan.start()), status=201)


@extend_schema(request=ScenariosInput, responses=PLANNED)
@api_view(["POST"])
def generations(request: Request, slug: str) -> Response:
    """Have a model write scenarios or episodes. Leads only."""
    return preview_or_start(member_of(request, slug, Role.LEAD), read(ScenariosInput, request.data), plan_scenarios)


@extend_schema(request=RewritesInput, responses=_VARIANTS_PLANNED)
@api_view(["POST"])
def rewrites(request: Request, slug: str) -> Response:
    """Controlled rewrites of the scenarios that the filter touches. Only `surface` takes episodes. Leads only."""
    return preview_or_start(member_of(request, slug, Role.LEAD), read(RewritesInput, request.data), plan_rewrites)


@extend_schema(request=HardeningInput, responses=_VARIANTS_PLANNED)
@api_view(["POST"])
def hardenings(request: Request, slug: str) -> Response:
    """Failure-driven hardening of the items that the filter matches. Episodes are left out. Leads only."""
    return preview_or_start(member_of(request, slug, Role.LEAD), read(HardeningInput, request.data), plan_hardening)


@extend_schema(request=OrderInput, responses=PLANNED)
@api_view(["POST"])
def draft_repairs(request: Request, item_id: str) -> Response:
    """Ask for a draft repair from reviewers' notes and flags. It appears in the job's results. Leads only."""
    member, item = find_item(request, item_id, Role.LEAD)
    return preview_or_start(member, read(OrderInput, request.data), plan_draft_repair, item=item)


@extend_schema(request=ScenarioRepairsInput, responses=PLANNED)
@api_view(["POST"])
def scenario_repairs(request: Request, slug: str) -> Response:
    """A draft repair of each scenario in which a chosen item is flagged or needs revision. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    return preview_or_start(member, read(ScenarioRepairsInput, request.data), plan_scenario_repairs)
