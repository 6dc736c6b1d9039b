"""The signing key, receipts and disclosures."""

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view, permission_classes
from rest_framework.permissions import AllowAny
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.keys import check_consent
from releases.access import lead_and_release
from releases.signing import site_key
from releases.signing.seals import disclose, seal_of
from sombench_core.api import Input, read


class DisclosureInput(Input):
    item = serializers.CharField()
    keys = serializers.BooleanField(default=False, help_text="A lead who also takes seats must send true.")


@extend_schema(responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
@permission_classes([AllowAny])
def signing_key(request: Request) -> Response:
    """The public key that this site signs with. It needs no token."""
    return Response({"algorithm": "Ed25519", "public_key": site_key.public_key()})


@extend_schema(responses=OpenApiTypes.OBJECT)
@api_view(["GET"])
def receipt(request: Request, slug: str, version: str) -> HttpResponse:
    """The release's public receipt: counts, digest and salted hashes, signed, with no item text. Leads only."""
    member, release = lead_and_release(request, slug, version)
    return HttpResponse(seal_of(release, member.user).receipt, content_type="application/json")


@extend_schema(request=DisclosureInput, responses={201: OpenApiTypes.OBJECT})
@api_view(["POST"])
def disclosures(request: Request, slug: str, version: str) -> Response:
    """One item with its key and its salt, to be checked against the receipt. Leads only."""
    member, release = lead_and_release(request, slug, version)
    asked = read(DisclosureInput, request.data)
    check_consent(member, asked["keys"])
    return Response(disclose(release=release, item_id=asked["item"], viewer=member.user), status=201)
