from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from generation import prompts
from sombench_core.api import Input, read


class PromptShape(serializers.Serializer):
    name = serializers.CharField()
    language = serializers.CharField()
    version = serializers.IntegerField(source="number")
    text = serializers.CharField()
    newer_shipped_text = serializers.CharField(allow_null=True, help_text="After an upgrade. PUT it to take it.")


class PromptInput(Input):
    base = serializers.IntegerField(help_text="The version that the edit started from.")
    text = serializers.CharField()


@extend_schema(methods=["GET"], responses=PromptShape)
@extend_schema(methods=["PUT"], request=PromptInput, responses=PromptShape)
@api_view(["GET", "PUT"])
def prompt_detail(request: Request, slug: str, prompt: str) -> Response:
    """A prompt's current version, or a new one. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "PUT":
        prompts.edit_prompt(project=member.project, name=prompt, actor=member.user, **read(PromptInput, request.data))
    versions = prompts.versions_of(member.project, prompt)
    shown = vars(versions[0]) | {"newer_shipped_text": prompts.newer_shipped_text(versions)}
    return Response(PromptShape(shown).data)
