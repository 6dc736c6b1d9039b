from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from accounts.models import Member
from annotation.enums import Via
from annotation.records import Record
from releases.access import find_case
from releases.errata.disputable import MOST_FOUND, find_disputable
from releases.errata.disputes import case_record, check_not_in_hand, dispute_item
from releases.errata.tables import cases_table
from review.disputes.rulings import ending_label
from review.views.key_warning import key_warning
from sombench_core.errors import Conflict, Invalid
from sombench_core.responses import tables_page
from sombench_core.text import MAX_NOTE, clean_text
from sombench_core.views import Form, posted, render_form


class DisputeForm(Form):
    item = forms.CharField(widget=forms.HiddenInput, required=False)
    version = forms.CharField(widget=forms.HiddenInput, required=False)
    suspect = forms.BooleanField(widget=forms.HiddenInput, required=False)
    reason = forms.CharField(
        label=gettext_lazy("What is wrong with it?"), widget=forms.Textarea({"rows": 5}), max_length=MAX_NOTE
    )
    outsider = forms.CharField(
        label=gettext_lazy("On behalf of"),
        help_text=gettext_lazy("If it comes from outside the team: who sent it, or where. Only leads see this."),
        required=False,
        max_length=200,
    )


def _chosen(member: Member, item_id: str, version: str) -> Record:
    check_not_in_hand(member, clean_text(item_id, "item", required=True, limit=48))
    if not (found := find_disputable(member, item=item_id, version=version)):
        raise Invalid({"item": _("That item isn’t among the released ones that you can dispute here.")})
    return found[0]


def _enter(request: HttpRequest, member: Member, form: DisputeForm) -> HttpResponse:
    if form.is_valid():
        try:
            dispute_item(member=member, **form.cleaned_data)
        except (Invalid, Conflict) as refusal:
            form.add_error(None, refusal.wording)
        else:
            message = _("The dispute is entered. It goes to an adjudicator who had no part in the item.")
            messages.success(request, message)
            return redirect("disputes", member.project.slug)
    item = None
    with suppress(Invalid, Conflict):
        item = _chosen(member, request.POST.get("item", ""), request.POST.get("version", ""))
    return render_form(request, "releases/dispute_form.html", form, member=member, item=item)


@require_http_methods(["GET", "POST"])
def disputes_page(request: HttpRequest, slug: str) -> HttpResponse:
    """The cases, beside the items to choose from. With `item`, the form that disputes that one."""
    member = member_of(request, slug)
    item_id, version, q = (request.GET.get(name, "") for name in ("item", "version", "q"))
    form = DisputeForm(posted(request))
    if not member.is_lead:
        del form.fields["outsider"]
    if form.is_bound:
        return _enter(request, member, form)
    context: dict[str, Any] = {"member": member, "q": q, "version": version}
    if item_id:
        try:
            item = _chosen(member, item_id, version)
        except (Invalid, Conflict) as refusal:
            context["refusal"] = refusal.wording
        else:
            form.initial = {"item": item["id"], "version": item["version"]}
            return render_form(request, "releases/dispute_form.html", form, member=member, item=item)
    found = find_disputable(member, q=q, version=version)
    context |= {"found": found, "may_be_more": len(found) == MOST_FOUND}
    return tables_page(request, "releases/disputes.html", [cases_table(member)], **context)


@require_http_methods(["GET", "POST"])
def case_page(request: HttpRequest, slug: str, case_id: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    case = find_case(member, case_id)
    if warning := key_warning(request, member, case.revision_ids, _("Dispute")):
        return warning
    record = case_record(member, case, Via.PAGE)
    context = {"member": member, "case": record, "status": ending_label(record["ending"], record["repair"])}
    return render(request, "releases/dispute.html", context)
