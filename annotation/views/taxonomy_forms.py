"""The taxonomy's forms. A field's name is its path in the node's text, so that each fault finds its field."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.enums import Language
from annotation.diff import Piece, diff_text
from annotation.models import TaxonomyRevision
from annotation.taxonomy.node_text import CRITERIA, LEVELS, LISTS, flatten, unflatten
from sombench_core.views import Form

_LABELS = {
    "name": _("Name"),
    "definition": _("Definition"),
    "requirements": _("What a scenario needs"),
    "wrong_inferences": _("Typical wrong inferences"),
}


def _label(path: str) -> str:
    _language, name, *rest = path.split(".")
    if name != "rubric":
        return str(_LABELS[name])
    place = {"number": int(rest[0]) + 1, "points": rest[-1]}
    return (_("Criterion %(number)d") if rest[1] == "name" else _("Criterion %(number)d, score %(points)s")) % place


def diff_revisions(old: TaxonomyRevision, new: TaxonomyRevision) -> list[tuple[str, list[Piece]]]:
    before = flatten(old.text)
    return [
        (f"{_label(path)} · {Language(path.partition('.')[0]).label}", diff_text(before[path], part))
        for path, part in flatten(new.text).items()
        if part != before[path]
    ]


def initial_of(revision: TaxonomyRevision) -> dict[str, Any]:
    return {**flatten(revision.text), "model_written": revision.model_written, "base": revision.number}


class NodeForm(Form):
    model_written = forms.BooleanField(label=_("A model wrote some of this text"), required=False)

    def __init__(self, data: Any, *, paradigm: bool, initial: Mapping[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, use_required_attribute=False)
        self.paradigm = paradigm
        self.columns: list[dict[str, Any]] = []
        for language in Language:
            names = list(_LABELS) if paradigm else ["name", "definition"]
            parts = [self._add(f"{language}.{name}") for name in names]
            rubric = [
                [self._add(f"{path}.name"), *(self._add(f"{path}.levels.{points}") for points in range(LEVELS))]
                for path in (f"{language}.rubric.{place}" for place in range(CRITERIA if paradigm else 0))
            ]
            self.columns.append({"label": language.label, "parts": parts, "rubric": rubric})

    def _add(self, path: str) -> forms.BoundField:
        attrs: dict[str, Any] = {"lang": "zh-Hans" if path.startswith(Language.ZH) else "en"}
        if ".rubric." in path:
            attrs["aria-label"] = _label(path)
        rows = 1 if ".rubric." in path else 4
        self.fields[path] = forms.CharField(
            label=_label(path),
            help_text=_("One on each line.") if path.endswith(LISTS) else "",
            widget=forms.TextInput(attrs) if path.endswith(".name") else forms.Textarea({**attrs, "rows": rows}),
        )
        return self[path]

    def values(self) -> dict[str, Any]:
        text = unflatten(self.cleaned_data, paradigm=self.paradigm)
        return {**text, "model_written": self.cleaned_data["model_written"]}


class NodeEditForm(NodeForm):
    base = forms.IntegerField(widget=forms.HiddenInput, min_value=1, max_value=2**31 - 1)

    def moved_onto(self, new: TaxonomyRevision, *, old: TaxonomyRevision) -> "NodeEditForm":
        """The newer revision with this lead's own changes on top, so that saving again undoes nobody else's."""
        before = initial_of(old)
        typed = {
            name: value.replace("\r\n", "\n") if isinstance(value, str) else value
            for name, value in self.cleaned_data.items()
        }
        own = {name: value for name, value in typed.items() if value != before[name]}
        return NodeEditForm({**initial_of(new), **own}, paradigm=self.paradigm)


class TaxonomyImportForm(Form):
    file = forms.FileField(label=_("Taxonomy file (JSON)"))
    overwrite = forms.BooleanField(label=_("Overwrite nodes that were edited after this file's export"), required=False)
