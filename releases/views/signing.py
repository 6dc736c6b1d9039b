"""What a lead gives outsiders to check a release by: the signing key, receipts and disclosures."""

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods

from accounts.access import member_of
from accounts.models import Role
from releases.access import find_release
from releases.signing import site_key
from releases.signing.seals import disclose, disclosed_ids, seal_of
from sombench_core.text import to_json
from sombench_core.views import Form, attachment, errors_into, posted, render_form


class DisclosureForm(Form):
    item = forms.CharField(
        label=gettext_lazy("The item’s id"), help_text=gettext_lazy("As in the address of the item’s page.")
    )


def _json_file(name: str, text: str) -> HttpResponse:
    return attachment(name, text, "application/json")


@login_not_required
@require_GET
def signing_key(request: HttpRequest) -> HttpResponse:
    return render(request, "releases/key.html", {"public_key": site_key.public_key()})


@require_GET
def receipt(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    release = find_release(member.project, version)
    return _json_file(f"{slug}-{release.version}-receipt.json", seal_of(release, member.user).receipt)


@require_http_methods(["GET", "POST"])
def disclosure(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member = member_of(request, slug, Role.LEAD)
    release, form = find_release(member.project, version), DisclosureForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            item_id = form.cleaned_data["item"]
            made = disclose(release=release, item_id=item_id, viewer=member.user)
            return _json_file(f"{slug}-{release.version}-{item_id}.json", f"{to_json(made, indent=1)}\n")
    context = {"member": member, "release": release, "disclosed": disclosed_ids(release)}
    return render_form(request, "releases/disclose.html", form, **context)
