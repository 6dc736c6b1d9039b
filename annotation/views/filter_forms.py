"""Forms for choosing items."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.models import Project
from annotation.enums import ANY_FLAG, FlagKind, ItemType, Length, Perspective, Status, Variant
from annotation.filters import KEY_FILTERS, ItemFilter, Structure
from annotation.taxonomy.tree import label_of, nodes_of
from sombench_core.errors import Invalid
from sombench_core.views import Form

_ANY = _("All")


def optional_choice(label: Any, choices: Any = (), blank: Any = _ANY) -> forms.ChoiceField:
    return forms.ChoiceField(label=label, choices=[("", blank), *choices], required=False)


def paradigm_choices(project: Project, blank: Any, keep: str | None = None) -> list[tuple[Any, Any]]:
    """Paradigms, grouped by sub-dimension. `keep` is the item's own, which is offered even if it is retired."""
    groups: list[tuple[Any, Any]] = [("", blank)]
    for node in nodes_of(project, with_retired=True):
        if len(node.path) == 2:
            groups.append((label_of(node), []))
        elif node.is_paradigm and (not node.retired or node.code == keep):
            groups[-1][1].append((node.code, label_of(node)))
    return [group for group in groups if group[1] != []]


class SubsetForm(Form):
    batches_widget: type[forms.Widget] = forms.CheckboxSelectMultiple

    type = optional_choice(_("Type"), ItemType.choices)
    structure = optional_choice(_("Structure"), Structure.choices)
    perspective = optional_choice(_("Perspective"), Perspective.choices)
    length = optional_choice(_("Length"), Length.choices)
    variant = optional_choice(_("Variant"), Variant.choices)

    def __init__(self, data: Any, *, project: Project, keys: bool = True) -> None:
        super().__init__(data)
        self.project = project
        self.batches = [(name, name) for name in project.batches.order_by("created_at").values_list("name", flat=True)]
        nodes = nodes_of(project, with_retired=True)
        codes = [(node.code, "\u3000" * (len(node.path) - 1) + label_of(node)) for node in nodes]
        self.fields["paradigm"] = optional_choice(_("Dimension or paradigm"), codes)
        self.fields["without_batch"] = forms.MultipleChoiceField(
            label=_("Leave out these batches"), choices=self.batches, required=False, widget=self.batches_widget
        )
        for name in () if keys else KEY_FILTERS:
            self.fields.pop(name, None)

    def wanted(self) -> ItemFilter:
        if not self.is_valid():
            raise Invalid({name: " ".join(map(str, messages)) for name, messages in self.errors.items()})
        return ItemFilter.clean(self.project, self.cleaned_data)


class FilterForm(SubsetForm):
    batches_widget: type[forms.Widget] = forms.MultipleHiddenInput

    q = forms.CharField(label=_("Search"), required=False, max_length=200, widget=forms.SearchInput)
    status = optional_choice(_("Status"), Status.choices)
    flag = optional_choice(_("Flags"), [(ANY_FLAG, _("Any open flag")), *FlagKind.choices])
    held = forms.NullBooleanField(
        required=False,
        label=_("Hold"),
        widget=forms.Select(choices=[("", _ANY), ("true", _("On hold")), ("false", _("Not on hold"))]),
    )

    def __init__(self, data: Any, *, project: Project, keys: bool) -> None:
        super().__init__(data, project=project, keys=keys)
        self.fields["batch"] = optional_choice(_("Batch"), self.batches)
        self.order_fields(["q", "status", "batch"])

    def in_words(self) -> dict[str, tuple[str, str]]:
        """For each filter that is set, its label and its value as the form shows them."""
        given, words = self.wanted().given(), {}
        for name, field in self.fields.items():
            if name in given:
                labels = dict(getattr(field.widget, "choices", ()))
                value = str(given[name]).lower() if name == "held" else given[name]
                values = value if isinstance(value, list) else [value]
                words[name] = (str(field.label), ", ".join(str(labels.get(each, each)).strip() for each in values))
        return words


class BankFilterForm(FilterForm):
    batches_widget = forms.CheckboxSelectMultiple

    @property
    def ignores_a_filter(self) -> bool:
        """An address may name a filter on the key, which this form leaves out for someone who takes seats."""
        return any(self.data.get(name) and name not in self.fields for name in KEY_FILTERS)


class ParadigmForm(Form):
    def __init__(self, project: Project) -> None:
        super().__init__(auto_id="bulk-%s")
        self.fields["paradigm"] = forms.ChoiceField(
            label=_("Paradigm"), choices=paradigm_choices(project, ""), required=False
        )

    def label_of(self, code: str) -> str:
        groups = self.fields["paradigm"].choices[1:]  # type: ignore[attr-defined]
        return next((label for _name, group in groups for each, label in group if each == code), code)
