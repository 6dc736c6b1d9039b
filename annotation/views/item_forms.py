"""The item editor's form: to and from the fields of an item record."""

from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.enums import Language
from accounts.models import Project
from annotation.content import ITEM_FIELDS, LETTERS, SCENARIO_FIELDS
from annotation.enums import ItemType, Length, Perspective
from annotation.item_types import type_rules
from annotation.item_types.judgment import JUDGMENT_OPTIONS
from annotation.knowledge import knowledge_columns, knowledge_heading
from annotation.records import Record
from annotation.views.filter_forms import optional_choice, paradigm_choices
from sombench_core.text import MAX_LIST
from sombench_core.views import Form

_SPARE_ROWS = 2


def _area(label: Any, rows: int, help_text: Any = "", *, required: bool = False) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=required, widget=forms.Textarea({"rows": rows}))


def _cell(name: str, initial: str) -> forms.CharField:
    return forms.CharField(initial=initial, required=False, widget=forms.Textarea({"rows": 1, "aria-label": name}))


class TypeRadios(forms.RadioSelect):
    """Each button names its type's traits, by which the styles and the script fit the editor to it."""

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        traits = ("has_options", "is_yes_no", "allows_several", "is_judged")
        option["attrs"]["data-traits"] = " ".join(each for each in traits if getattr(type_rules(value), each))
        return option


class ItemForm(Form):
    story = _area(_("Story"), 8)
    language = forms.ChoiceField(label=_("Language"), choices=Language.choices)
    perspective = optional_choice(_("Perspective"), Perspective.choices, _("Not given"))
    length = optional_choice(_("Length"), Length.choices, _("Not given"))
    type = forms.ChoiceField(label=_("Type"), choices=ItemType.choices, widget=TypeRadios)
    question = _area(_("Question"), 2, required=True)
    answer = forms.MultipleChoiceField(choices=[(letter, letter) for letter in LETTERS], required=False)
    reference = _area(_("Reference answer"), 3)
    rationale = _area(_("Rationale"), 3, _("Why the key is right."))
    evidence = _area(_("Evidence"), 2, _("Quotes from the story, one on each line."))
    paradigm = forms.ChoiceField(label=_("Paradigm"), required=False)
    # These hold no input. The rules report their faults under these names.
    options = forms.Field(required=False)
    knowledge = forms.Field(required=False)

    def __init__(
        self, data: Any, *, project: Project, record: Record | None = None, with_scenario: bool = True
    ) -> None:
        self.record = record or {"type": ItemType.SINGLE, "language": project.language}
        self.with_scenario = with_scenario
        self.old_evidence = self.record.get("evidence", [])
        judgment = type_rules(self.record["type"]).is_yes_no
        initial = {
            **self.record,
            "evidence": "\n".join(self.old_evidence),
            "answer": [] if judgment else self.record.get("answer", []),
        }
        super().__init__(data, initial=initial, use_required_attribute=False)
        paradigms = paradigm_choices(project, _("Not given"), keep=self.record.get("paradigm"))
        self.fields["paradigm"].choices = paradigms  # type: ignore[attr-defined]
        self.fields["language"].required = with_scenario
        self.fields["judgment"] = forms.ChoiceField(
            label=_("Key"),
            required=False,
            widget=forms.RadioSelect,
            initial=self.record["answer"][0] if judgment else None,
            choices=list(zip(LETTERS, JUDGMENT_OPTIONS[self.record["language"]], strict=False)),
        )
        self._add_options(
            [] if judgment else self.record.get("options", []), self.record.get("option_reasons", []), judgment
        )
        self._add_knowledge(self.record.get("knowledge", []))

    def _add_options(self, options: list[str], reasons: list[str], judgment: bool) -> None:
        sent = sum(f"option_{letter}" in self.data for letter in LETTERS)
        self.letters = LETTERS[: max(max(len(options), 3) + _SPARE_ROWS, sent)]
        texts, reason_of = dict(zip(LETTERS, options, strict=False)), dict(zip(LETTERS, reasons, strict=False))
        for letter in self.letters:
            self.fields[f"option_{letter}"] = _cell(_("Option %(letter)s") % {"letter": letter}, texts.get(letter, ""))
            label = _("Why %(letter)s is right or wrong") % {"letter": letter}
            self.fields[f"reason_{letter}"] = _cell(label, "" if judgment else reason_of.get(letter, ""))
            if letter in "ABC":
                self.fields[f"judgment_reason_{letter}"] = _cell(label, reason_of.get(letter, "") if judgment else "")

    def _add_knowledge(self, rows: list[dict[str, str]]) -> None:
        self.columns = knowledge_columns([*rows, dict.fromkeys(("who", "knows", "how"), "")])
        self.row_count = max(len(rows) + _SPARE_ROWS, sum(f"knows_{index}_0" in self.data for index in range(MAX_LIST)))
        for index, row in enumerate([*rows, *[{}] * (self.row_count - len(rows))]):
            for place, column in enumerate(self.columns):
                self.fields[f"knows_{index}_{place}"] = _cell(
                    f"{knowledge_heading(column)} {index + 1}", row.get(column, "")
                )

    @property
    def option_rows(self) -> list[dict[str, Any]]:
        right = self["answer"].value() or []
        return [
            {
                "letter": letter,
                "right": letter in right,
                "text": self[f"option_{letter}"],
                "reason": self[f"reason_{letter}"],
            }
            for letter in self.letters
        ]

    @property
    def judgment_rows(self) -> list[dict[str, Any]]:
        return [
            {"radio": radio, "reason": self[f"judgment_reason_{letter}"]}
            for letter, radio in zip("ABC", self["judgment"], strict=True)
        ]

    @property
    def knowledge_rows(self) -> list[list[forms.BoundField]]:
        return [
            [self[f"knows_{index}_{place}"] for place in range(len(self.columns))] for index in range(self.row_count)
        ]

    def _choices(self) -> dict[str, Any]:
        data = self.cleaned_data
        rules = type_rules(data["type"])
        if not rules.has_options:
            return {"options": [], "answer": [], "option_reasons": []}
        if rules.is_yes_no:
            reasons = [data[f"judgment_reason_{letter}"] for letter in "ABC"]
            return {"options": [], "answer": [data["judgment"]] if data["judgment"] else [], "option_reasons": reasons}
        # Blank rows are dropped, and the key follows its option. A row that is ticked or explained isn't blank.
        kept = [
            each for each in self.letters if data[f"option_{each}"] or data[f"reason_{each}"] or each in data["answer"]
        ]
        return {
            "options": [data[f"option_{letter}"] for letter in kept],
            "answer": [LETTERS[index] for index, letter in enumerate(kept) if letter in data["answer"]],
            "option_reasons": [data[f"reason_{letter}"] for letter in kept],
        }

    def values(self) -> dict[str, Any]:
        data = {**self.cleaned_data, **self._choices()}
        quotes = data["evidence"].replace("\r\n", "\n")
        # A quote may itself hold a line break, so an untouched list is not split again.
        data["evidence"] = self.old_evidence if quotes == "\n".join(self.old_evidence) else quotes.split("\n")
        data["knowledge"] = [
            {column: data[field.name] for column, field in zip(self.columns, row, strict=True)}
            for row in self.knowledge_rows
        ]
        return {name: data[name] for name in (*ITEM_FIELDS, *(SCENARIO_FIELDS if self.with_scenario else ()))}


class EditForm(ItemForm):
    base = forms.IntegerField(widget=forms.HiddenInput)
    note = _area(_("What did you change, and why?"), 2, required=True)

    def __init__(self, data: Any, *, project: Project, record: Record) -> None:
        super().__init__(data, project=project, record=record)
        self.initial["base"] = record["revision"]
