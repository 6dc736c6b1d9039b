from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from annotation.enums import Via
from releases.access import find_case, lead_and_release
from releases.errata.disputes import case_record, dispute_item
from releases.errata.tables import cases_table, earlier_errata, errata_table
from review.disputes.rulings import ending_label
from review.views.key_warning import key_warning
from sombench_core.responses import tables_page
from sombench_core.views import Form, errors_into, posted


class DisputeForm(Form):
    item = forms.CharField(label=gettext_lazy("The item’s id"), max_length=48)
    version = forms.CharField(widget=forms.HiddenInput, required=False)
    suspect = forms.BooleanField(widget=forms.HiddenInput, required=False)
    reason = forms.CharField(label=gettext_lazy("What is wrong with it?"), widget=forms.Textarea({"rows": 3}))
    outsider = forms.CharField(
        label=gettext_lazy("On behalf of"),
        help_text=gettext_lazy("If it comes from outside the team: who sent it, or where. Only leads see this."),
        required=False,
        max_length=200,
    )


@require_http_methods(["GET", "POST"])
def disputes_page(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    form = DisputeForm(posted(request), initial={name: request.GET.get(name, "") for name in ("item", "version")})
    if not member.is_lead:
        del form.fields["outsider"]
    if form.is_valid():
        with errors_into(form):
            dispute_item(member=member, **form.cleaned_data)
            messages.success(
                request, _("The dispute is entered. It goes to an adjudicator who had no part in the item.")
            )
            return redirect("disputes", slug)
    status = 400 if form.errors else 200
    return tables_page(
        request, "releases/disputes.html", [cases_table(member)], status=status, member=member, form=form
    )


@require_http_methods(["GET", "POST"])
def case_page(request: HttpRequest, slug: str, case_id: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    case = find_case(member, case_id)
    if warning := key_warning(request, member, case.revision_ids, _("Dispute")):
        return warning
    record = case_record(member, case, Via.PAGE)
    context = {"member": member, "case": record, "status": ending_label(record["ending"], record["repair"])}
    return render(request, "releases/dispute.html", context)


@require_GET
def errata_page(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member, release = lead_and_release(request, slug, version)
    tables, earlier = [errata_table(release)], earlier_errata(release)
    return tables_page(request, "releases/errata.html", tables, member=member, release=release, earlier=earlier)
