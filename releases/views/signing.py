"""What a lead gives outsiders to check a release by: the signing key, receipts and disclosures."""

from django import forms
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET, require_http_methods

from releases.access import lead_and_release
from releases.signing import site_key
from releases.signing.seals import disclose, disclosed_ids, seal_of
from sombench_core.responses import attachment
from sombench_core.text import to_json
from sombench_core.views import Form, errors_into, posted, render_form

_JSON = "application/json"


class DisclosureForm(Form):
    item = forms.CharField(
        label=gettext_lazy("The item’s id"), help_text=gettext_lazy("As in the address of the item’s page.")
    )


@login_not_required
@require_GET
def signing_key(request: HttpRequest) -> HttpResponse:
    return render(request, "releases/key.html", {"public_key": site_key.public_key()})


@require_GET
def receipt(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member, release = lead_and_release(request, slug, version)
    return attachment(f"{slug}-{release.version}-receipt.json", seal_of(release, member.user).receipt, _JSON)


@require_http_methods(["GET", "POST"])
def disclosure(request: HttpRequest, slug: str, version: str) -> HttpResponse:
    member, release = lead_and_release(request, slug, version)
    form = DisclosureForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            item_id = form.cleaned_data["item"]
            made = disclose(release=release, item_id=item_id, viewer=member.user)
            return attachment(f"{slug}-{release.version}-{item_id}.json", f"{to_json(made, indent=1)}\n", _JSON)
    context = {"member": member, "release": release, "disclosed": disclosed_ids(release)}
    return render_form(request, "releases/disclose.html", form, **context)
