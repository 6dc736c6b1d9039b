"""The warning that someone who takes seats gets before a key opens."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from accounts.models import Member
from annotation.keys import accept_warning, has_seen
from review.rounds.seats import would_lose_seat


def key_warning(
    request: HttpRequest, member: Member, revision_ids: Sequence[str], title: str, *, several: bool = False
) -> HttpResponse | None:
    """None if the page may go on and reveal these revisions. The warning posts back to the page's own address.

    `several` is for a page about many items. It isn't counted from the revisions, which would tell who has a parent.
    """
    if "open_key" in request.POST:
        accept_warning(member.user, revision_ids)
        return redirect(request.get_full_path())
    if not member.takes_seats or has_seen(member.user, revision_ids):
        return None
    solving = would_lose_seat(member, revision_ids)
    context = {"member": member, "question": title, "solving": solving, "several": several}
    return render(request, "review/key_warning.html", context)
