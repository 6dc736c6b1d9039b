"""Responses that pages and the API share: downloads, and tables. `?csv=NAME` gives one table as a file."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from sombench_core.errors import NotFound
from sombench_core.tables import Table


class CsvQuery(serializers.Serializer):
    csv = serializers.CharField(required=False, help_text="The name of one table, to get it as CSV.")


class TablesShape(serializers.Serializer):
    tables = serializers.DictField(child=serializers.ListField(child=serializers.DictField()))


def attachment(name: str, content: str | bytes, content_type: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=content_type, headers=headers)


def csv_file(name: str, lines: Iterable[str]) -> HttpResponse:
    return attachment(f"{name}.csv", "".join(lines), "text/csv; charset=utf-8")


def _asked_csv(request: HttpRequest, tables: Sequence[Table]) -> HttpResponse | None:
    if "csv" not in request.GET:
        return None
    for table in tables:
        if table.name == request.GET["csv"]:
            return csv_file(table.name, table.csv())
    raise NotFound.among(request.GET["csv"], [table.name for table in tables])


def tables_page(
    request: HttpRequest, template: str, tables: Sequence[Table], *, status: int = 200, **context: Any
) -> HttpResponse:
    """The template gets `tables`, by name, for `parts/table.html`."""
    context["tables"] = {table.name: table for table in tables}
    return _asked_csv(request, tables) or render(request, template, context, status=status)


def tables_response(request: Request, tables: Sequence[Table], *, status: int = 200, **more: Any) -> HttpResponse:
    return _asked_csv(request, tables) or Response(
        {**more, "tables": {table.name: table.records() for table in tables}}, status=status
    )
