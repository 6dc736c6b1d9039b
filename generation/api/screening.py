from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.api.serializers import FilterInput
from annotation.enums import Via
from annotation.filters import ItemFilter
from generation.plans import MAX_SEED
from generation.screening.planning import plan_screening
from jobs.api.jobs import JobShape, job_record
from sombench_core.api import Input, read


class ScreeningInput(Input):
    screener = serializers.ListField(child=serializers.CharField(), help_text="Endpoints' names.")
    filter = FilterInput(default=dict)
    limit = serializers.IntegerField(
        min_value=1, required=False, help_text="At most this many items, and the rest of an episode that they cut."
    )
    again = serializers.BooleanField(required=False, help_text="Also items that a screener has read as they are.")
    seed = serializers.IntegerField(min_value=0, max_value=MAX_SEED, required=False)
    token_budget = serializers.IntegerField(min_value=1, max_value=10**15, required=False, allow_null=True)
    dry_run = serializers.BooleanField(default=False, help_text="Only preview the job.")


class ScreeningPreviewShape(serializers.Serializer):
    scenarios = serializers.IntegerField()
    items = serializers.IntegerField()
    calls = serializers.IntegerField()
    most_calls = serializers.IntegerField()
    tokens = serializers.IntegerField(help_text="A rough estimate, as is the cost.")
    cost = serializers.FloatField(allow_null=True)
    sample_prompt = serializers.CharField()
    warnings = serializers.ListField(child=serializers.CharField())


@extend_schema(request=ScreeningInput, responses={200: ScreeningPreviewShape, 201: JobShape})
@api_view(["POST"])
def screenings(request: Request, slug: str) -> Response:
    """Have models look for defects in the items that the filter matches. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(ScreeningInput, request.data)
    dry_run, wanted = asked.pop("dry_run"), ItemFilter.clean(member.project, asked.pop("filter"))
    plan = plan_screening(project=member.project, actor=member.user, wanted=wanted, **asked)
    if dry_run:
        return Response({**plan.counts, "sample_prompt": plan.sample_prompt(Via.API), "warnings": plan.warnings})
    return Response(job_record(plan.start()), status=201)
