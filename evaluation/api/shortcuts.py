"""Running the shortcuts on a release, and what they score."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from evaluation.api.runs import RunShape
from evaluation.enums import Split
from evaluation.reports.shortcut_tables import groups_table
from evaluation.reports.shortcuts import shortcut_findings
from evaluation.runs.listing import run_records
from evaluation.runs.shortcuts import run_shortcuts
from releases.access import lead_and_release
from sombench_core.api import Input, read
from sombench_core.responses import CsvQuery, tables_response


class ShortcutsInput(Input):
    split = serializers.ChoiceField(Split.values, required=False)
    shuffle = serializers.BooleanField(required=False)
    seed = serializers.IntegerField(required=False, help_text="Counts only with `shuffle`.")
    repeats = serializers.IntegerField(required=False, help_text="Counts only with `shuffle`.")


class ShortcutRunsShape(serializers.Serializer):
    runs = RunShape(many=True)


@extend_schema(methods=["GET"], parameters=[CsvQuery], responses=OpenApiTypes.OBJECT)
@extend_schema(methods=["POST"], request=ShortcutsInput, responses={201: ShortcutRunsShape})
@api_view(["GET", "POST"])
def shortcuts(request: Request, slug: str, version: str) -> HttpResponse:
    """The shortcut baselines against chance, or start their runs. Those that exist are given again. Leads only."""
    member, release = lead_and_release(request, slug, version)
    if request.method == "POST":
        runs = run_shortcuts(release=release, actor=member.user, values=read(ShortcutsInput, request.data))
        return Response({"runs": run_records(runs)}, status=201)
    found = shortcut_findings(release)
    if "csv" in request.query_params:
        return tables_response(request, [groups_table(each, found["names"]) for each in found["sets"]])
    return Response(found)
