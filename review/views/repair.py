"""The editor, beside what the reviewers said; and the difference that an edit made."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.models import Member
from annotation.access import LEAD_OR_EDITOR, find_item, may_open
from annotation.diff import diff_records
from annotation.editing import BY_PERSON, carried_over
from annotation.enums import Change, Status, Via
from annotation.keys import has_seen, reveal
from annotation.models import Item
from annotation.records import Record
from annotation.views.item_forms import EditForm
from review.repair import Proposal, plan_repair
from review.rounds.history import review_history
from review.views.key_warning import key_warning
from sombench_core.errors import NotFound, get_or_404
from sombench_core.views import errors_into, posted, render_form, whole_number

# A story may have thousands of items, and the confirm button is below their list.
_MAX_LISTED = 20


@require_http_methods(["GET", "POST"])
def edit(request: HttpRequest, item_id: str) -> HttpResponse:
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    return editor(request, member, item)


def _may_merge(member: Member, item: Item) -> bool:
    """Merging shows the newer revision, key and all."""
    blind = member.takes_seats and not has_seen(member.user, [item.current_id])
    return may_open(member, item) and item.status != Status.DISCARDED and not blind


def _merge_page(request: HttpRequest, member: Member, item: Item, base: Record, sent: EditForm) -> HttpResponse:
    [current] = reveal(viewer=member.user, revision_ids=[item.current_id], via=Via.PAGE)
    form = EditForm(None, project=member.project, record=carried_over(sent.values(), base=base, current=current))
    form.initial["note"] = sent.cleaned_data["note"]
    context = {
        "member": member,
        "record": current,
        "status": item.status,
        "form": form,
        "merged": True,
        "theirs": diff_records(base, current),
    }
    return render(request, "review/edit.html", context, status=409)


def editor(request: HttpRequest, member: Member, item: Item, proposal: Proposal | None = None) -> HttpResponse:
    # A form that comes back is shown against the revision that it started from, whatever has happened since.
    base = get_or_404(item.revisions, number=whole_number(request.POST.get("base")) or item.current.number)
    returning = "base" in request.POST and has_seen(member.user, [base.pk])
    if not (returning or (may_open(member, item) and base.pk == item.current_id)):
        raise NotFound
    if warning := key_warning(request, member, [base.pk], item.current.question):
        return warning
    [record] = reveal(viewer=member.user, revision_ids=[base.pk], via=Via.PAGE)
    drafted = record | proposal.values if proposal else record
    form = EditForm(posted(request), project=member.project, record=drafted)
    form.initial["note"] = proposal.note if proposal else ""
    repair = None
    if form.is_valid():
        with errors_into(form):
            if base.pk != item.current_id and _may_merge(member, item):
                return _merge_page(request, member, item, record, form)
            repair = plan_repair(
                member=member,
                item=item,
                base=base.number,
                note=form.cleaned_data["note"],
                values=form.values(),
                via=Via.PAGE,
                origin=proposal.origin if proposal else BY_PERSON,
            )
            # If the count has changed since it was confirmed, ask again.
            if not repair.others or request.POST.get("confirmed") == str(len(repair.others)):
                repair.changes.store()
                messages.success(request, _("Saved as a new revision."))
                return redirect("revision", item.pk, base.number + 1)
    history = review_history(viewer=member, revision_ids=[base.pk])[base.pk] if may_open(member, item) else None
    others = [] if form.errors or not repair else repair.others
    listed = sorted(others, key=lambda each: each.status != Status.NEEDS_REVISION)[:_MAX_LISTED]
    return render_form(
        request,
        "review/edit.html",
        form,
        member=member,
        record=record,
        status=item.status,
        history=history,
        proposed=diff_records(record, drafted) if proposal else None,
        edit_conflict=bool(form.errors) and base.pk != item.current_id and not repair,
        impact=repair.impact if repair and others else None,
        others=[{"id": each.pk, "question": each.current.question, "status": each.status} for each in listed],
        unlisted=len(others) - len(listed),
        to_confirm=len(others),
    )


@require_http_methods(["GET", "POST"])
def revision(request: HttpRequest, item_id: str, number: int) -> HttpResponse:
    member, item = find_item(request, item_id, *LEAD_OR_EDITOR)
    revisions = (
        item.revisions.all() if member.is_lead else item.revisions.filter(author=member.user, change=Change.EDITED)
    )
    found = get_or_404(revisions, number=number, number__gt=1)
    pair = [f"{item.pk}.{number - 1}", found.pk]
    if warning := key_warning(request, member, pair, item.current.question):
        return warning
    old, new = reveal(viewer=member.user, revision_ids=pair, via=Via.PAGE)
    more = member.project.items.filter(status=Status.NEEDS_REVISION)
    context = {
        "member": member,
        "record": new,
        "note": found.note,
        "diff": diff_records(old, new),
        "status": item.status,
        "next_id": more.filter(scenario=item.scenario).values_list("pk", flat=True).first()
        or more.values_list("pk", flat=True).first(),
    }
    return render(request, "review/revision.html", context)
