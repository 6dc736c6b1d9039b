"""The editor, beside what the reviewers said: for one item, with the siblings that it breaks, or a whole scenario."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods, require_POST

from accounts.models import Member
from annotation.access import LEAD_OR_EDITOR, find_item, may_edit
from annotation.blind_lists import keyless_title
from annotation.enums import Change
from annotation.keys import has_seen
from annotation.models import Item
from review import handing_back
from review.activity import note_action
from review.parent_fixes import parents_to_show
from review.proposals import chosen_proposal
from review.repair import Proposal
from review.views.editor import Editor
from review.views.editor_page import editor_page
from review.views.key_warning import key_warning
from sombench_core.errors import Conflict, Invalid, NotFound, get_or_404
from sombench_core.views import whole_number


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, item_id: str, whole: bool = False) -> HttpResponse:
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    own = item.current.author_id == member.user_id and item.current.change in (Change.EDITED, Change.HANDED_BACK)
    if request.method == "GET" and own and not may_edit(member, item):
        # An editor has pressed Back after saving.
        return redirect("revision", item.pk, item.current.number)
    if ids := request.GET.getlist("proposal"):
        begun = "base" in request.POST and "take" not in request.POST
        return editor(request, member, item, chosen_proposal(member, item, ids, begun=begun), whole=whole)
    return editor(request, member, item, whole=whole)


@require_POST
def hand_back(request: HttpRequest, item_id: str) -> HttpResponse:
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    base = whole_number(request.POST.get("base")) or 0
    try:
        handing_back.hand_back(member=member, item=item, base=base, note=request.POST.get("reason", ""))
    except Invalid as invalid:
        messages.error(request, _("Not handed back. Check your note: %(fault)s") % {"fault": invalid.wording})
        return redirect("edit", item.pk)
    except Conflict as conflict:
        # The item may have left this editor's list, so its form can't be shown again.
        context = {"member": member, "message": conflict.wording, "typed": request.POST.get("reason", "")}
        return render(request, "error.html", context, status=conflict.status)
    messages.success(request, _("Handed back. It goes to review again."))
    return redirect("revision", item.pk, item.current.number)


def editor(
    request: HttpRequest, member: Member, item: Item, proposal: Proposal | None = None, *, whole: bool = False
) -> HttpResponse:
    # A form that comes back is shown against the revisions that it started from, whatever has happened since.
    base = get_or_404(item.revisions, number=whole_number(request.POST.get("base")) or item.current.number)
    returning = "base" in request.POST and has_seen(member.user, [base.pk])
    if not (returning or (may_edit(member, item) and base.pk == item.current_id)):
        raise NotFound
    page = Editor(request, member, item, proposal, whole or bool(proposal and proposal.whole))
    siblings = page.returning_siblings() if "base" in request.POST else page.first_siblings()
    pairs = parents_to_show(member, [item.pk, *siblings])
    parents = [pk for pair in pairs.values() for pk in pair] if page.whole else []
    # Text that was typed is never sent to the warning, which would lose it.
    shown = [base.pk, *siblings.values(), *parents, *(each.current_id for each in page.other_turns)]
    if not returning and (warning := key_warning(request, member, shown, keyless_title(item), several=page.whole)):
        return warning
    page.open(base.pk, siblings, pairs)
    if request.method == "GET":
        note_action(member.pk, timezone.now())  # a repair's time runs from here
    return page.save() or editor_page(page)
