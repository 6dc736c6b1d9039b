from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts.access import member_of
from accounts.enums import Role
from annotation.api.serializers import KeysQuery, SubsetFields
from annotation.filters import ItemFilter
from annotation.keys import check_consent
from releases import comparing
from releases.access import find_release, lead_and_release
from releases.exporting import export_zip
from releases.freezing.freeze import freeze
from releases.freezing.preview import preview
from releases.methods import known_doubts, methods_of
from releases.models import Release
from sombench_core.api import Input, PageQuery, list_shape, read


class ReleaseShape(serializers.Serializer):
    version = serializers.CharField()
    digest = serializers.CharField()
    items = serializers.IntegerField(source="manifest.counts.items")
    flagged = serializers.IntegerField(
        source="manifest.flagged.included",
        allow_null=True,
        help_text="How many of its items had an open flag. Null if it was frozen before there were flags.",
    )
    manifest = serializers.DictField()
    methods = serializers.SerializerMethodField(help_text="A methods paragraph for a paper, under `zh` and `en`.")

    warnings = serializers.SerializerMethodField(help_text="Of flagged items and unmended errata that it holds.")

    def get_warnings(self, release: Release) -> list[str]:
        return list(known_doubts(release.manifest))

    def get_methods(self, release: Release) -> dict[str, str]:
        return methods_of(release)


class ContentsFields(SubsetFields):
    without_flagged = serializers.BooleanField(default=False, help_text="Leave out the items with an open flag.")


class FreezeInput(Input, ContentsFields):
    version = serializers.CharField()
    selection = serializers.CharField(default="", help_text="From the preview. If its items or flags differ, 409.")
    dev_share = serializers.FloatField(default=0, help_text="About this share of the families becomes a dev split.")
    licence = serializers.CharField(default="", allow_blank=True, help_text="An SPDX name, or your own words.")
    authors = serializers.ListField(child=serializers.CharField(), default=list)
    url = serializers.CharField(default="", allow_blank=True)


class ChangesQuery(PageQuery, KeysQuery):
    since = serializers.CharField(help_text="The version to compare with.")


@extend_schema(methods=["GET"], responses=list_shape("ReleaseList", ReleaseShape))
@extend_schema(methods=["POST"], request=FreezeInput, responses={201: ReleaseShape})
@api_view(["GET", "POST"])
def releases(request: Request, slug: str) -> Response:
    """List the releases, or freeze one. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    if request.method == "GET":
        listed = ReleaseShape(member.project.releases.order_by("created_at"), many=True)
        return Response({"results": listed.data, "next": None})
    asked = read(FreezeInput, request.data)
    release = freeze(
        project=member.project,
        version=asked["version"],
        wanted=ItemFilter.clean(member.project, asked),
        actor=member.user,
        expected=asked["selection"],
        without_flagged=asked["without_flagged"],
        dev_share=asked["dev_share"],
        about=asked,
    )
    return Response(ReleaseShape(release).data, status=201)


@extend_schema(operation_id="release_retrieve", responses=ReleaseShape)
@api_view(["GET"])
def release_detail(request: Request, slug: str, version: str) -> Response:
    """One release, with its manifest and its methods paragraph. Leads only."""
    return Response(ReleaseShape(find_release(member_of(request, slug, Role.LEAD).project, version)).data)


@extend_schema(parameters=[ContentsFields], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def release_preview(request: Request, slug: str) -> Response:
    """What a freeze would hold, what is disputed, pending or held back, and what is new since the last. Leads only."""
    member = member_of(request, slug, Role.LEAD)
    asked = read(ContentsFields, request.query_params)
    wanted = ItemFilter.clean(member.project, asked)
    return Response(preview(member=member, wanted=wanted, without_flagged=asked["without_flagged"]))


@extend_schema(parameters=[KeysQuery], responses={(200, "application/zip"): OpenApiTypes.BINARY})
@api_view(["GET"])
def download(request: Request, slug: str, version: str) -> FileResponse:
    """The release's folder as a zip. Leads only; one who also takes seats must send `keys=true`."""
    member, release = lead_and_release(request, slug, version)
    check_consent(member, read(KeysQuery, request.query_params)["keys"])
    return export_zip(release=release, viewer=member.user)


@extend_schema(parameters=[ChangesQuery], responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def changes(request: Request, slug: str, version: str) -> Response:
    """Items changed, added and removed since another release. Leads only; one who takes seats must send `keys=true`."""
    member, release = lead_and_release(request, slug, version)
    asked = read(ChangesQuery, request.query_params)
    check_consent(member, asked["keys"])
    entries, counts = comparing.compare(find_release(member.project, asked["since"]), release)
    end = asked["after"] + asked["limit"]
    shown = comparing.reveal_changes(entries[asked["after"] : end], viewer=member.user)
    more = replace_query_param(request.build_absolute_uri(), "after", end) if end < len(entries) else None
    return Response({"counts": counts, "results": [comparing.as_json(each) for each in shown], "next": more})
