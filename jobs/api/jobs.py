from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from jobs import control, hooks
from jobs.access import find_job
from jobs.enums import JobState
from jobs.models import Job
from jobs.progress import failed_units, failure_record, progress_of, progress_of_all
from sombench_core.api import Input, PageQuery, list_shape, page_of, read


def _counts(help_text: str) -> serializers.DictField:
    return serializers.DictField(child=serializers.IntegerField(), help_text=help_text)


class JobShape(serializers.Serializer):
    id = serializers.CharField()
    job = serializers.CharField(help_text="The id again, under the name that commands print.")
    number = serializers.IntegerField()
    kind = serializers.CharField()
    state = serializers.ChoiceField(JobState.values)
    cause = serializers.CharField(help_text="Why it is paused.")
    detail = serializers.CharField()
    units = _counts("By state: waiting, running, done, failed.")
    outcomes = _counts("Done units, by outcome.")
    failures = _counts("Failed units, by cause.")
    tokens = serializers.IntegerField()
    token_budget = serializers.IntegerField(allow_null=True)
    cost = serializers.FloatField(allow_null=True, help_text="Null if no call had a price.")
    unpriced_tokens = serializers.IntegerField(help_text="Tokens that `cost` leaves out.")
    waits_for_worker = serializers.BooleanField(help_text="It should run, but no worker or command does.")
    created_by = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField()
    finished_at = serializers.DateTimeField(allow_null=True)
    notes = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="What to know before it goes on. Not in a list."
    )


class FailedUnitShape(serializers.Serializer):
    number = serializers.IntegerField()
    label = serializers.CharField()  # type: ignore[assignment]
    cause = serializers.CharField()
    detail = serializers.CharField(help_text="Empty where it could give a key away.")
    retries = serializers.IntegerField()


class BudgetInput(Input):
    token_budget = serializers.IntegerField(default=None, allow_null=True, help_text="A new total for the whole job.")


def job_record(job: Job) -> dict[str, Any]:
    return progress_of(job).record()


@extend_schema(parameters=[PageQuery], responses=list_shape("JobList", JobShape))
@api_view(["GET"])
def jobs(request: Request, slug: str) -> Response:
    """The project's jobs, oldest first. Leads only."""
    project = member_of(request, slug, Role.LEAD).project
    found, next_url = page_of(request, project.jobs.select_related("created_by").defer("params"), by="number")
    return Response({"results": [each.record() for each in progress_of_all(found)], "next": next_url})


@extend_schema(responses=JobShape)
@api_view(["GET"])
def job(request: Request, job_id: str) -> Response:
    """A job's progress and spending. Leads only."""
    job = find_job(request, job_id)[1]
    return Response(job_record(job) | {"notes": hooks.note_texts(job)})


@extend_schema(parameters=[PageQuery], responses=list_shape("FailedUnitList", FailedUnitShape))
@api_view(["GET"])
def failures(request: Request, job_id: str) -> Response:
    """Each failed unit, with its cause. Leads only."""
    member, job = find_job(request, job_id)
    found, next_url = page_of(request, failed_units(job), by="number")
    return Response({"results": [failure_record(unit, blind=member.takes_seats) for unit in found], "next": next_url})


@extend_schema(request=None, responses=JobShape)
@api_view(["POST"])
def cancel(request: Request, job_id: str) -> Response:
    """Stop the job. What is done is kept, and it can be resumed. Leads only."""
    member, job = find_job(request, job_id)
    control.cancel(job=job, actor=member.user)
    return Response(job_record(job))


@extend_schema(request=BudgetInput, responses=JobShape)
@api_view(["POST"])
def resume(request: Request, job_id: str) -> Response:
    """Go on with a paused or cancelled job, or change a running one's budget. Leads only."""
    member, job = find_job(request, job_id)
    notes = hooks.note_texts(job)
    control.resume(job=job, actor=member.user, **read(BudgetInput, request.data))
    return Response(job_record(job) | {"notes": notes})


@extend_schema(request=BudgetInput, responses=JobShape)
@api_view(["POST"])
def retry(request: Request, job_id: str) -> Response:
    """Send the failed units back, and resume the job. Leads only."""
    member, job = find_job(request, job_id)
    notes = hooks.note_texts(job)
    control.retry_failed(job=job, actor=member.user, **read(BudgetInput, request.data))
    return Response(job_record(job) | {"notes": notes})
