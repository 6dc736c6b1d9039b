from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import member_of
from accounts.enums import Role
from annotation.api.flag_list import ShownInput, shown_from
from generation.api.planning import PLANNED, BatchInput, preview_or_start
from generation.regeneration import Chosen, Group, plan_anew
from sombench_core.api import read


class RegenerationInput(BatchInput):
    items = ShownInput(many=True)
    group = serializers.ChoiceField(Group.values, required=False, help_text="Needed if the items are of several sorts.")
    probe = serializers.ListField(child=serializers.CharField(), required=False, help_text="For hardened items.")
    judge = serializers.ListField(child=serializers.CharField(), required=False, help_text="For hardened open items.")


@extend_schema(request=RegenerationInput, responses=PLANNED)
@api_view(["POST"])
def regenerations(request: Request, slug: str) -> Response:
    """Have a model write flagged items anew. The reply also has `passed_over`. Leads only."""
    member, asked = member_of(request, slug, Role.LEAD), read(RegenerationInput, request.data)
    chosen = Chosen(member, shown_from(asked.pop("items")))
    response = preview_or_start(member, asked, plan_anew, chosen=chosen)
    response.data["passed_over"] = chosen.passed_over
    return response
