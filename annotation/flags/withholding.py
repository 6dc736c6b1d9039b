"""Whose flags a person may not see yet, whatever their other roles: a reviewer's judgment must stay their own."""

from accounts.models import Member
from sombench_core.ids import owner_of


def withheld_items(member: Member) -> set[str]:
    """The ids of the items whose keys the member is inspecting as a reviewer, with their verdicts still to come.

    Before that stage a flag needs no withholding: its sight is recorded, which costs the seat.
    """
    seats = member.assignments.filter(role="reviewer", stage="inspect", state__in=["open", "taken_over"])
    return {owner_of(each) for revision_ids in seats.values_list("revision_ids", flat=True) for each in revision_ids}
