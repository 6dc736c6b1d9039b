from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from review.access import find_member
from review.rounds import voiding
from sombench_core.api import Input, read


class VoidInput(Input):
    reason = serializers.CharField()
    since = serializers.DateField(default=None, allow_null=True)
    pause = serializers.BooleanField(default=True)
    dry_run = serializers.BooleanField(default=False)


@extend_schema(
    request=VoidInput,
    responses=inline_serializer(
        "VoidImpact", {name: serializers.IntegerField() for name in voiding.VoidingImpact._fields}
    ),
)
@api_view(["POST"])
def void(request: Request, slug: str, member_id: int) -> Response:
    """Void a member's work, and reopen what rested on it. Releases stay as they are. Leads only."""
    lead = member_of(request, slug, Role.LEAD)
    member = find_member(lead, member_id)
    asked = read(VoidInput, request.data)
    if asked.pop("dry_run"):
        return Response(voiding.impact_of(member, asked["since"])._asdict())
    return Response(voiding.void_work(lead=lead, member=member, **asked)._asdict())
