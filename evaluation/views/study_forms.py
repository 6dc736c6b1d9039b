"""What a lead fills in for a study."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.models import Project
from evaluation.studies.limits import LIMITS
from sombench_core.large_numbers import CountField
from sombench_core.views import Form


def _number(name: str, label: Any, help_text: Any = "") -> forms.IntegerField:
    least, most, initial = LIMITS[name]
    limits: dict[str, Any] = {"min_value": least, "max_value": most, "required": initial is not None}
    field = CountField if most >= 1000 else forms.IntegerField
    return field(label=label, initial=initial, help_text=help_text, **limits)


class StudyForm(Form):
    version = forms.ChoiceField(label=_("Release"))
    name = forms.CharField(label=_("Title"), max_length=200, help_text=_("Participants see it."))
    consent = forms.CharField(
        label=_("Consent text"),
        widget=forms.Textarea,
        help_text=_("Say who you are, what the answers are for, how long it takes, and how to reach you."),
    )
    populations = forms.CharField(
        label=_("Populations"),
        widget=forms.Textarea(attrs={"rows": 3}),
        help_text=_("One on each line, such as a region, an age band or a training. Each participant picks one."),
    )
    sample = _number(
        "sample", _("Scenarios to sample"), _("Stratified by sub-dimension. Leave it empty for the whole release.")
    )
    seed = _number("seed", _("Seed"))
    target = _number(
        "target",
        _("Target answers per item, in each population"),
        _("An item’s own figures are shown from five answers on."),
    )
    scenarios_each = _number("scenarios_each", _("Scenarios for each participant"))
    attention_checks = _number(
        "attention_checks",
        _("Attention checks for each participant"),
        _("A question that says which option to choose."),
    )
    failures_allowed = _number("failures_allowed", _("Failed checks that are allowed"))
    least_seconds = _number(
        "least_seconds", _("Least median time for a scenario, in seconds"), _("Faster participants are excluded.")
    )
    finished_only = forms.BooleanField(label=_("Exclude those who don’t finish"), required=False, initial=True)
    simulated = forms.BooleanField(
        label=_("A rehearsal: the answers will be simulated, and are marked so everywhere"),
        required=False,
        initial=False,
    )

    def __init__(self, *args: Any, project: Project, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        versions = project.releases.order_by("-created_at").values_list("version", flat=True)
        self.fields["version"].choices = [(each, each) for each in versions]  # type: ignore[attr-defined]

    def clean_populations(self) -> list[str]:
        return [line for line in self.cleaned_data["populations"].splitlines() if line.strip()]


class LinkForm(Form):
    cap = _number("cap", _("Places"))
    days = _number("days", _("Days until it expires"))


class AnswersFileForm(Form):
    file = forms.FileField(label=_("Table of answers"))


class EraseForm(Form):
    code = forms.CharField(label=_("Completion code, or label in an imported table"), max_length=200)
