"""The plan of a job that writes ticked flagged items anew."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_http_methods

from accounts.access import member_of
from accounts.enums import Role
from annotation.views.flags import ticked
from generation.plans import JobPlan
from generation.regeneration import Chosen, Group, plan_anew
from generation.views.planning import BatchForm, preview_or_start
from sombench_core.errors import Invalid


def _panel(label: Any) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(label=label, widget=forms.CheckboxSelectMultiple, required=False)


class RegenerationForm(BatchForm):
    title = _("Regenerate flagged items")
    about = _("A model writes new items, which go to review. An old item is discarded only when its new one is stored.")
    planner = plan_anew
    shown = forms.Field(widget=forms.MultipleHiddenInput)
    group = forms.ChoiceField(label=_("What to write anew"), widget=forms.RadioSelect)
    probe = _panel(_("Probe panel"))
    judge = _panel(_("Judges, for open items"))
    field_order = ["group", "writer", "screener", "probe", "judge"]

    def __init__(self, data: Any, *, chosen: Chosen, **options: Any) -> None:
        super().__init__(data, **options)
        self.chosen, self.ticked = chosen, sum(map(len, chosen.groups.values())) + len(chosen.passed_over)
        choices = [(name, f"{Group(name).label} ({len(ids)})") for name, ids in chosen.groups.items()]
        self.fields["group"].choices, self.initial["group"] = choices, choices[0][0]  # type: ignore[attr-defined]
        if Group.HARDENED not in chosen.groups:
            del self.fields["probe"], self.fields["judge"]

    def plan(self, **more: Any) -> JobPlan:
        del self.cleaned_data["shown"]
        return super().plan(chosen=self.chosen, **more)


@require_http_methods(["GET", "POST"])
def regenerate(request: HttpRequest, slug: str) -> HttpResponse:
    """The ticked boxes are posted here, since they wouldn't fit in an address."""
    member, boxes = member_of(request, slug, Role.LEAD), request.POST.getlist("shown")
    try:
        chosen = Chosen(member, ticked(boxes))
    except Invalid as invalid:
        messages.error(request, invalid.wording)
        return redirect("flags", slug)
    if not chosen.groups:
        messages.error(request, " ".join(chosen.reasons()))
        return redirect("flags", slug)
    data = request.POST if "seed" in request.POST else None
    form = RegenerationForm(data, member=member, chosen=chosen, initial={"shown": boxes})
    return preview_or_start(request, form, form.about)
