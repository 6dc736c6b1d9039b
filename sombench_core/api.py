"""What the API's views share: the error format, the list format and strict input."""

from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import inline_serializer
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param
from rest_framework.views import exception_handler as default_exception_handler

from sombench_core.errors import Invalid, Refusal
from sombench_core.text import printable


def _nested(fields: dict[str, str]) -> dict[str, Any]:
    """`verdicts.ITEM.note` takes the shape of the request's body."""
    body: dict[str, Any] = {}
    for field, message in fields.items():
        *parents, name = field.split(".")
        level = body
        for parent in parents:
            level = level.setdefault(parent, {})
        level[name] = [message]
    return body


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, Invalid):
        return Response(_nested(error.fields), status=400)
    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, status=error.status)
    return default_exception_handler(error, context)


class Input(serializers.Serializer):
    """Refuses what would be changed without a word: a misspelt field is dropped, and the number 1.10 becomes "1.1"."""

    def to_internal_value(self, data: Any) -> Any:
        faults = {}
        for name, value in data.items() if isinstance(data, dict) else ():
            field = self.fields.get(name)
            if field is None:
                faults[printable(name)] = [_("There is no such field.")]
            elif isinstance(field, serializers.CharField) and isinstance(value, int | float):
                faults[name] = [_("This must be text.")]
        if faults:
            raise serializers.ValidationError(faults)
        return super().to_internal_value(data)


class NoteInput(Input):
    note = serializers.CharField()


def _with_choices(field: Any, errors: Any) -> Any:
    """The framework says that a choice is invalid, but not which are valid."""
    if isinstance(errors, dict):
        named = getattr(field, "fields", {})
        return {key: _with_choices(named.get(key, getattr(field, "child", None)), each) for key, each in errors.items()}
    if isinstance(errors, list):
        return [_with_choices(field.child if isinstance(each, dict) else field, each) for each in errors]
    if errors.code != "invalid_choice":
        return errors
    return f"{errors} " + _("Use one of: %(choices)s.") % {"choices": ", ".join(map(str, field.choices))}


def read(shape: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    serializer = shape(data=data)
    if not serializer.is_valid():
        raise serializers.ValidationError(_with_choices(serializer, serializer.errors))
    return dict(serializer.validated_data)


class PageQuery(serializers.Serializer):
    after = serializers.IntegerField(min_value=0, max_value=2**31 - 1, default=0, help_text="Taken from `next`.")
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)


def page_of(request: Request, rows: QuerySet[Any], by: str = "id") -> tuple[list[Any], str | None]:
    """One page in the order of a unique number, so that rows which change meanwhile shift nothing."""
    asked = read(PageQuery, request.query_params)
    found = list(rows.filter(**{f"{by}__gt": asked["after"]}).order_by(by)[: asked["limit"] + 1])
    if len(found) <= asked["limit"]:
        return found, None
    return found[:-1], replace_query_param(request.build_absolute_uri(), "after", getattr(found[-2], by))


def list_shape(name: str, shape: type[serializers.Serializer]) -> serializers.Serializer:
    return inline_serializer(name, {"results": shape(many=True), "next": serializers.URLField(allow_null=True)})
