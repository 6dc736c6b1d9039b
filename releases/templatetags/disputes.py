"""For the pages of `review`, which can't import the releases."""

from collections.abc import Sequence
from typing import Any

from django import template

from accounts.models import Member
from annotation.records import Record
from releases.errata.disputable import disputable_in_rounds

register = template.Library()


@register.simple_tag
def disputable_by_round(member: Member, rounds: Sequence[dict[str, Any]]) -> dict[str, dict[str, Record]]:
    return disputable_in_rounds(member, [each["id"] for each in rounds])


@register.simple_tag
def disputable_by_item(member: Member, assignment_id: str) -> dict[str, Record]:
    return disputable_in_rounds(member, [assignment_id]).get(assignment_id, {})
