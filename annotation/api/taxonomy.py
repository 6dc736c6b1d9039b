from dataclasses import asdict
from io import BytesIO

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import check_role, member_of
from accounts.enums import Role
from accounts.models import OPERATOR, Member
from annotation.taxonomy import editing
from annotation.taxonomy.file_format import export_taxonomy
from annotation.taxonomy.importing import import_taxonomy
from annotation.taxonomy.tree import find_node, is_shipped, node_record, revision_record, revisions_of, taxonomy_records
from sombench_core.api import Input, list_shape, read

_TEXT = "name and definition; a paradigm adds requirements, wrong_inferences and rubric"


class _Versioned(serializers.Serializer):
    revision = serializers.IntegerField()
    model_written = serializers.BooleanField()
    signed_off = serializers.BooleanField()
    sign_off_scripted = serializers.BooleanField()
    zh = serializers.DictField(help_text=_TEXT)
    en = serializers.DictField(help_text=_TEXT)


class NodeShape(_Versioned):
    code = serializers.CharField()
    retired = serializers.BooleanField()


class NodeRevisionShape(_Versioned):
    author = serializers.CharField(allow_null=True, help_text="Null for the shipped text.")
    created_at = serializers.DateTimeField()


class NewNodeInput(Input):
    parent_code = serializers.CharField(allow_blank=True, help_text="Empty for a new dimension.")
    zh = serializers.DictField(help_text=_TEXT)
    en = serializers.DictField(help_text=_TEXT)
    model_written = serializers.BooleanField(required=False)


class NodeBaseInput(Input):
    base = serializers.IntegerField(help_text="The revision that you read.")


class NodeEditInput(NodeBaseInput):
    zh = serializers.DictField(required=False, help_text="The fields that change.")
    en = serializers.DictField(required=False, help_text="The fields that change.")
    model_written = serializers.BooleanField(required=False)


class TaxonomyImportQuery(Input):
    dry_run = serializers.BooleanField(default=False)
    overwrite = serializers.BooleanField(default=False, help_text="Also replace nodes edited since the export.")


def _reply(member: Member, code: str, status: int = 200) -> Response:
    return Response(node_record(find_node(member.project, code)), status=status)


@extend_schema(methods=["GET"], operation_id="taxonomy_list", responses=list_shape("NodeList", NodeShape))
@extend_schema(methods=["POST"], request=NewNodeInput, responses={201: NodeShape})
@api_view(["GET", "POST"])
def taxonomy(request: Request, slug: str) -> Response:
    """Every dimension, sub-dimension and paradigm, retired or not, as one list; or as a lead add one."""
    member = member_of(request, slug)
    if request.method != "POST":
        return Response({"results": taxonomy_records(member.project), "next": None})
    check_role(member, Role.LEAD)
    asked = read(NewNodeInput, request.data)
    added = editing.add_node(member=member, parent=asked["parent_code"], values=asked)
    return _reply(member, added.code, 201)


@extend_schema(responses=NodeShape)
@api_view(["GET"])
def node(request: Request, slug: str, code: str) -> Response:
    """One node, at its current revision."""
    return _reply(member_of(request, slug), code)


@extend_schema(methods=["GET"], responses=list_shape("NodeRevisionList", NodeRevisionShape))
@extend_schema(methods=["POST"], request=NodeEditInput, responses={200: NodeShape, 201: NodeShape})
@api_view(["GET", "POST"])
def revisions(request: Request, slug: str, code: str) -> Response:
    """A node's revisions, oldest first; or as a lead make the next. 200 means that nothing changed."""
    member = member_of(request, slug)
    if request.method != "POST":
        results = [
            {
                **revision_record(each),
                "author": each.author.username if each.author else None if is_shipped(each) else OPERATOR,
                "created_at": each.created_at,
            }
            for each in revisions_of(find_node(member.project, code))
        ]
        return Response({"results": results, "next": None})
    check_role(member, Role.LEAD)
    asked = read(NodeEditInput, request.data)
    changed = editing.edit_node(member=member, code=code, base=asked["base"], values=asked)
    return _reply(member, code, 201 if changed else 200)


@extend_schema(request=NodeBaseInput, responses=NodeShape)
@api_view(["POST"])
def sign_off(request: Request, slug: str, code: str) -> Response:
    """Sign off a paradigm's current revision. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    editing.sign_off(member=member, code=code, **read(NodeBaseInput, request.data))
    return _reply(member, code)


@extend_schema(request=None, responses=NodeShape)
@api_view(["POST"])
def set_retired(request: Request, slug: str, code: str, retired: bool) -> Response:
    """Retire a node, or bring it back. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    editing.set_retired(member=member, code=code, retired=retired)
    return _reply(member, code)


@extend_schema(responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def export(request: Request, slug: str) -> HttpResponse:
    """The whole taxonomy, as a file to import."""
    return HttpResponse(export_taxonomy(member_of(request, slug).project), content_type="application/json")


@extend_schema(
    parameters=[TaxonomyImportQuery],
    request=OpenApiTypes.OBJECT,
    responses={200: OpenApiTypes.OBJECT, 400: OpenApiTypes.OBJECT},
)
@api_view(["POST"])
def import_file(request: Request, slug: str) -> Response:
    """Make the taxonomy equal to the file that is the body, as `sombench taxonomy import` does. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(TaxonomyImportQuery, request.query_params)
    report = import_taxonomy(project=member.project, actor=member.user, file=request.stream or BytesIO(), **asked)
    return Response(asdict(report), status=400 if report.problems else 200)
