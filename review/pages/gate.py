"""The warning that someone who takes seats gets before a key opens."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.models import Member
from annotation.exposure import has_seen, record_exposure
from annotation.models import Item
from annotation.vocabulary import Via
from review.vocabulary import SeatState, Stage


def key_gate(request: HttpRequest, member: Member, item: Item, revision_ids: Sequence[str]) -> HttpResponse | None:
    """None if the page may go on and reveal these revisions. The warning posts back to the page's own address."""
    if "open_key" in request.POST:
        record_exposure(viewer=member.user, revision_ids=revision_ids, via=Via.PAGE)
        return redirect(request.path)
    if not member.takes_seats or has_seen(member.user, revision_ids):
        return None
    at_stake: dict[str, object] = (
        {"round__entries__item": item} if member.project.allow_exposed else {"family": item.family_id}
    )
    solving = member.assignments.filter(
        state=SeatState.OPEN, stage__in=[Stage.SCENARIO, Stage.SOLVE], **at_stake
    ).exists()
    return render(
        request, "review/key_gate.html", {"member": member, "question": item.current.question, "solving": solving}
    )
