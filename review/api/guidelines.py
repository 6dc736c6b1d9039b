from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from review.models import Guidelines
from review.workbench import guidelines
from sombench_core.api import Input, list_shape, read


class GuidelinesShape(serializers.Serializer):
    version = serializers.IntegerField(help_text="0 is the shipped text, which has no author or date.")
    zh = serializers.CharField(help_text="Markdown.")
    en = serializers.CharField(help_text="Markdown.")
    author = serializers.CharField(allow_null=True)
    created_at = serializers.DateTimeField(allow_null=True)


class GuidelinesInput(Input):
    base = serializers.IntegerField(min_value=0, help_text="The version that the edit started from.")
    zh = serializers.CharField(required=False)
    en = serializers.CharField(required=False)


def _reply(each: Guidelines) -> dict[str, Any]:
    author, at = (each.author.username, each.created_at) if each.author else (None, None)
    return GuidelinesShape({"version": each.version, **each.text, "author": author, "created_at": at}).data


@extend_schema(responses=GuidelinesShape)
@api_view(["GET"])
def in_force(request: Request, slug: str) -> Response:
    """The guidelines in force."""
    return Response(_reply(guidelines.in_force(member_of(request, slug).project)))


@extend_schema(methods=["GET"], responses=list_shape("GuidelinesVersions", GuidelinesShape))
@extend_schema(methods=["POST"], request=GuidelinesInput, responses={201: GuidelinesShape})
@api_view(["GET", "POST"])
def versions(request: Request, slug: str) -> Response:
    """Every version, the newest first. A lead adds one by sending the languages that change."""
    if request.method == "GET":
        found = guidelines.versions_of(member_of(request, slug).project)
        return Response({"results": [_reply(each) for each in found], "next": None})
    member = member_of(request, slug, Role.LEAD)
    texts = read(GuidelinesInput, request.data)
    base = texts.pop("base")
    saved = guidelines.edit_guidelines(project=member.project, base=base, texts=texts, actor=member.user)
    return Response(_reply(saved), status=201)
