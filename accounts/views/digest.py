"""The site admin's page of the addresses that get a digest."""

from typing import Any

from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from accounts import encryption
from accounts.access import site_admin
from accounts.digest import addresses
from accounts.digest.sending import send_test
from accounts.digest.services import NO_ANSWER, SEND_SECONDS, Service
from accounts.enums import Language
from accounts.models import DigestAddress, User
from sombench_core.errors import Invalid
from sombench_core.views import Form, errors_into, posted, render_form, whole_number


class ScheduleForm(Form):
    hours = forms.TypedChoiceField(
        label=_("How often"), choices=addresses.Interval.choices, coerce=int, initial=addresses.Interval.DAILY
    )
    language = forms.ChoiceField(label=_("Language of the message"), choices=Language.choices)


class AddressForm(ScheduleForm):
    address = forms.CharField(
        label=_("Address of the chat or mailbox"),
        help_text=_("Whoever has it can post there, so it is stored encrypted, and never shown again."),
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    field_order = ["address"]


def _act_on_address(request: HttpRequest, admin: User) -> None:
    address = DigestAddress.objects.filter(pk=whole_number(request.POST["id"]) or 0).first()
    if address and "remove" in request.POST:
        addresses.remove_address(address=address, actor=admin)
    if address is None or "remove" in request.POST:
        messages.info(request, _("That address is removed, and gets no more digests."))
        return
    form = ScheduleForm(request.POST)
    if not form.is_valid():
        raise Invalid({"hours": str(_("Choose how often, and the language, from the lists."))})
    # Before a test too, which is then in the language that the page shows.
    addresses.change_address(address=address, actor=admin, **form.cleaned_data)
    address.language = form.cleaned_data["language"]
    if "test" not in request.POST:
        messages.success(request, _("The digest’s settings are saved."))
    elif send_test(address):
        messages.success(request, _("The test was sent. Check that it arrived: a chat may drop one without a word."))
    else:
        messages.error(request, _("The test failed. The reason is under its address."))


def _row(address: DigestAddress) -> dict[str, Any]:
    initial = {"hours": address.hours, "language": address.language}
    return {
        "address": address,
        "service": Service(address.service).label,
        "is_readable": encryption.decrypt(address.encrypted) is not None,
        "was_silent": address.failure == NO_ANSWER,
        "form": ScheduleForm(initial=initial, auto_id=f"address-{address.pk}-%s"),
    }


@require_http_methods(["GET", "POST"])
def digest(request: HttpRequest) -> HttpResponse:
    admin = site_admin(request)
    if "id" in request.POST:
        _act_on_address(request, admin)
        return redirect("digest")
    form = AddressForm(posted(request))
    if form.is_valid():
        with errors_into(form):
            addresses.add_address(actor=admin, **form.cleaned_data)
            messages.success(request, _("The address is saved. Send it a test."))
            return redirect("digest")
    return render_form(
        request,
        "accounts/digest.html",
        form,
        rows=[_row(each) for each in DigestAddress.objects.order_by("pk")],
        seconds=SEND_SECONDS,
        site_url=settings.SITE_URL,
    )
