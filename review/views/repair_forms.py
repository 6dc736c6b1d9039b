"""The editor's forms: an item with its story, and any of its siblings below it."""

import re
from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.content import clean_item
from annotation.editing import carried_over, named_for_sibling
from annotation.records import Record
from annotation.views.item_forms import EditForm, ItemForm
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of


class MainForm(EditForm):
    follows = forms.BooleanField(
        label=_("This brings the variant in line with its parent’s change"),
        required=False,
        widget=forms.CheckboxInput({"data-unless-restored": True}),
    )
    # Each stale item, with the revision of its parent that the page showed.
    parents = forms.CharField(required=False, widget=forms.HiddenInput)

    def offer_following(self, parents: Mapping[str, int], *, ticked: bool) -> None:
        self.initial["parents"] = " ".join(f"{item_id}:{number}" for item_id, number in parents.items())
        self.initial["follows"] = ticked

    def followed(self) -> dict[str, int]:
        pairs = re.findall(r"(\w+):([0-9]{1,9})\b", self.cleaned_data["parents"], re.ASCII)
        return {item_id: int(number) for item_id, number in pairs} if self.cleaned_data["follows"] else {}


class SiblingForm(ItemForm):
    base = forms.IntegerField(widget=forms.HiddenInput({"data-kept": True}))
    leave = forms.BooleanField(label=_("Drop my changes to this item"), required=False)

    def __init__(self, data: Any, *, record: Record, values: Record, **options: Any) -> None:
        super().__init__(data, record=record | values, with_scenario=False, prefix=record["id"], **options)
        self.record = record
        self.initial["base"] = record["revision"]

    def differs(self) -> bool:
        """From the revision that the form started from."""
        language = self.record["language"]
        try:
            return clean_item(self.values(), language=language) != clean_item(self.record, language=language)
        except Invalid:
            return True

    def laid_over(self, current: Record, proposed: Mapping[str, Any] | None = None) -> Record:
        with named_for_sibling(self.record["id"]):
            return carried_over(self.values(), base=self.record, current=current, proposed=proposed)


def posted_siblings(data: Mapping[str, str]) -> list[str]:
    """The revisions that a posted form's siblings started from."""
    sent = [f"{name.removesuffix('-base')}.{value}" for name, value in data.items() if name.endswith("-base")]
    return [each for each in sent if f"{owner_of(each)}-leave" not in data]
