"""Importing files of items, and exporting the bank."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, parser_classes
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from accounts.access import member_of
from accounts.enums import Language, Role
from annotation.api.serializers import FilterFields, KeysQuery
from annotation.enums import BlankStory, KeyBase
from annotation.exporting import bank_download
from annotation.filters import ItemFilter
from annotation.importing.files import SourceFile
from annotation.importing.importer import import_files
from annotation.importing.options import Options, clean_mapping
from annotation.keys import check_consent
from sombench_core.api import read
from sombench_core.api_json import MultiPartParser


class ImportInput(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)
    language = serializers.ChoiceField(Language.values, default="", allow_blank=True)
    map = serializers.ListField(child=serializers.CharField(), default=list, help_text="FIELD=COLUMN")
    key_base = serializers.ChoiceField(KeyBase.values, default="", allow_blank=True, help_text="For numeric keys.")
    blank_story = serializers.ChoiceField(BlankStory.values, default="", allow_blank=True)
    sheet = serializers.ListField(child=serializers.CharField(), default=list, help_text="Read only these sheets.")
    no_header = serializers.BooleanField(default=False)
    encoding = serializers.CharField(default="", allow_blank=True, max_length=40)
    batch = serializers.CharField(default="", allow_blank=True)
    dry_run = serializers.BooleanField(default=False)
    skip_invalid = serializers.BooleanField(default=False)
    draft = serializers.BooleanField(default=False)
    update = serializers.BooleanField(default=False)  # type: ignore[assignment]


class ExportQuery(FilterFields, KeysQuery):
    format = serializers.ChoiceField(["jsonl", "csv", "xlsx"], default="jsonl")


class PartShape(serializers.Serializer):
    """A file or a sheet. `fields` gives the column that each field was read from."""

    file = serializers.CharField()
    sheet = serializers.CharField()
    rows = serializers.IntegerField()
    headers = serializers.ListField(child=serializers.CharField())
    fields = serializers.DictField(child=serializers.CharField())  # type: ignore[assignment]


class ProblemShape(serializers.Serializer):
    file = serializers.CharField()
    sheet = serializers.CharField()
    line = serializers.IntegerField()
    column = serializers.CharField()
    message = serializers.CharField()


class ImportShape(serializers.Serializer):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    invalid = serializers.IntegerField()
    batch = serializers.CharField()
    problems = ProblemShape(many=True)
    parts = PartShape(many=True)
    warnings = serializers.ListField(child=serializers.CharField())


@extend_schema(request=ImportInput, responses={200: ImportShape, 400: ImportShape})
@api_view(["POST"])
@parser_classes([MultiPartParser])
def imports(request: Request, slug: str) -> Response:
    """Import files, as `sombench import` does. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(ImportInput, request.data)
    sources = [SourceFile.read(file.name, file) for file in asked.pop("files")]
    options = Options(mapping=clean_mapping(asked.pop("map")), **asked)
    report = import_files(project=member.project, actor=member.user, sources=sources, options=options)
    body = {
        **report.counts,
        "batch": report.batch,
        "problems": [vars(each) for each in report.problems],
        "warnings": report.warnings,
        "parts": [vars(each) for each in report.parts],
    }
    return Response(body, status=400 if report.refused else 200)


class ExportView(APIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        # `format` names the file's format here, and no renderer.
        return super().perform_content_negotiation(request, force=True)

    @extend_schema(parameters=[ExportQuery], responses={(200, "application/octet-stream"): OpenApiTypes.BINARY})
    def get(self, request: Request, slug: str) -> HttpResponse:
        """The items that match, with the other turns of their episodes, as a file.

        Leads only; one who also takes seats must send `keys=true`.
        """
        member = member_of(request, slug, Role.LEAD)
        asked = read(ExportQuery, request.query_params)
        check_consent(member, asked["keys"])
        return bank_download(member, asked["format"], ItemFilter.clean(member.project, asked))
