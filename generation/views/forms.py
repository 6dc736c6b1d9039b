"""The forms that describe a job. Each turns into a plan."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.models import Member
from annotation.enums import Length, Perspective, Variant
from annotation.models import Item
from annotation.views.filter_forms import FilterForm, optional_choice, paradigm_choices
from gateway.endpoints import offered
from generation.hardening import MOST, plan_hardening
from generation.plans import MAX_SEED, JobPlan, JobRequest, new_seed
from generation.prompts import REWRITE_KINDS
from generation.repairs import plan_draft_repair
from generation.rewrites import plan_rewrites
from generation.scenarios import MAX_PER_CELL, plan_scenarios
from sombench_core.large_numbers import CountField
from sombench_core.views import Form


def _ticks(label: Any, choices: Any = (), **options: Any) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(label=label, choices=choices, widget=forms.CheckboxSelectMultiple, **options)


def _count(label: Any, initial: int, most: int) -> forms.IntegerField:
    return forms.IntegerField(label=label, initial=initial, min_value=1, max_value=most)


class OrderForm(Form):
    writer = forms.ChoiceField(label=_("Writer model"))
    token_budget = CountField(
        label=_("Token budget"),
        help_text=_("The job pauses when it has spent this many. Leave it empty for no limit."),
        initial=2_000_000,
        min_value=1,
        max_value=10**15,
        required=False,
    )
    seed = forms.IntegerField(label=_("Seed"), initial=new_seed, min_value=0, max_value=MAX_SEED)

    def __init__(self, data: Any, *, member: Member, **options: Any) -> None:
        super().__init__(data, **options)
        self.member = member
        endpoints = [(each.name, f"{each.name} ({each.model})") for each in offered()]
        self.has_endpoints = bool(endpoints)
        for name in self.fields.keys() & {"writer", "probe", "judge"}:
            self.fields[name].choices = endpoints  # type: ignore[attr-defined]

    def take(self, *names: str) -> dict[str, Any]:
        return {name: self.cleaned_data[name] for name in names if name in self.cleaned_data}

    def order(self) -> JobRequest:
        return JobRequest(
            self.member.project, self.member.user, **self.take("writer", "seed", "token_budget", "draft", "batch")
        )

    def plan(self) -> JobPlan:
        raise NotImplementedError


class BatchForm(OrderForm):
    batch = forms.CharField(label=_("Batch name"), required=False, max_length=100)
    draft = forms.BooleanField(label=_("Keep the items as drafts, out of review for now"), required=False)


class ScenariosForm(BatchForm):
    paradigm = _ticks(_("Paradigms (none ticked means all)"), required=False)
    perspective = optional_choice(_("Perspective"), Perspective.choices)
    length = optional_choice(_("Length"), Length.choices)
    per_cell = _count(_("Scenarios in each cell"), 1, MAX_PER_CELL)
    only_empty = forms.BooleanField(label=_("Fill only the cells that are empty"), initial=True, required=False)
    field_order = ["writer", "perspective", "length", "per_cell", "only_empty"]

    def __init__(self, data: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.fields["paradigm"].choices = paradigm_choices(self.member.project, "")[1:]  # type: ignore[attr-defined]

    def ticked_at_first(self) -> list[str]:
        """The list of paradigms is long, so one that a link has ticked may be out of view."""
        groups = self.fields["paradigm"].choices  # type: ignore[attr-defined]
        return [label for _name, group in groups for code, label in group if code in self.initial.get("paradigm", ())]

    def plan(self) -> JobPlan:
        return plan_scenarios(self.order(), **self.take("paradigm", "perspective", "length", "per_cell", "only_empty"))


class VariantsForm(BatchForm):
    limit = CountField(label=_("At most this many parents"), min_value=1, required=False)

    def __init__(self, data: Any, **options: Any) -> None:
        super().__init__(data, **options)
        self.parents = FilterForm(data, project=self.member.project, keys=not self.member.takes_seats)
        self.parents.prefix = "of"
        self.parents.initial = {"status": "verified"}
        if "variant" in self.parents.fields:
            self.parents.fields["variant"].choices = Variant.choices  # type: ignore[attr-defined]


class RewritesForm(VariantsForm):
    kind = _ticks(_("What to change"), [(kind, Variant(kind).label) for kind in REWRITE_KINDS])
    field_order = ["writer", "kind", "limit"]

    def plan(self) -> JobPlan:
        return plan_rewrites(self.order(), wanted=self.parents.wanted(), **self.take("kind", "limit"))


class HardeningForm(VariantsForm):
    probe = _ticks(_("Probe panel"))
    judge = _ticks(_("Judges, for open items"), required=False)
    samples = _count(_("Answers from each probe model"), 4, MOST["samples"])
    variants = _count(_("Variants in a round"), 3, MOST["variants"])
    rounds = _count(_("Rounds at most"), 2, MOST["rounds"])
    field_order = ["writer", "probe", "judge", "samples", "variants", "rounds", "limit"]

    def plan(self) -> JobPlan:
        chosen = self.take("probe", "judge", "samples", "variants", "rounds", "limit")
        return plan_hardening(self.order(), wanted=self.parents.wanted(), **chosen)


class DraftRepairForm(OrderForm):
    def __init__(self, data: Any, *, item: Item, **options: Any) -> None:
        super().__init__(data, **options)
        self.item = item

    def plan(self) -> JobPlan:
        return plan_draft_repair(self.order(), item=self.item)


class PromptForm(Form):
    text = forms.CharField(label=_("Prompt"), widget=forms.Textarea({"rows": 24}))
    base = forms.IntegerField(widget=forms.HiddenInput)
