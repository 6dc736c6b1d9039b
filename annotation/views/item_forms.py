"""The item editor's form: to and from the fields of an item record."""

import json
from collections.abc import Callable
from functools import cache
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


def _by_letter(record: Record, name: str) -> dict[str, str]:
    return dict(zip(LETTERS, record.get(name, []), strict=False))


def paradigm_lists(project: Project) -> Callable[[str | None], list[Any]]:
    """The paradigms to offer an item that has this one, read once for each."""
    return cache(lambda own: paradigm_choices(project, _("Not given"), keep=own))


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
    points = _area(
        _("Scoring points"),
        4,
        _("Up to five things that a full answer says, one on each line. With none, judges use a rubric."),
    )
    rationale = _area(_("Rationale"), 3, _("Why the key is right."))
    evidence = _area(_("Evidence"), 2, _("Quotes from the story, one on each line."))
    paradigm = forms.ChoiceField(label=_("Paradigm"), required=False)
    # These hold no input. The rules report their faults under these names.
    options = forms.Field(required=False)
    knowledge = forms.Field(required=False)

    def __init__(
        self,
        data: Any,
        *,
        project: Project,
        record: Record | None = None,
        with_scenario: bool = True,
        prefix: str | None = None,
        paradigms: Callable[[str | None], list[Any]] | None = None,
    ) -> None:
        """The forms of one page differ in their `prefix`, and share their `paradigms`."""
        record = record or {"type": ItemType.SINGLE, "language": project.language}
        self.with_scenario = with_scenario
        self.old_evidence = record.get("evidence", [])
        # The page has one table for lettered options and one for a judgment. The record fills only its own.
        lettered, judgment = ({}, record) if type_rules(record["type"]).is_yes_no else (record, {})
        initial = {**record, "evidence": "\n".join(self.old_evidence), "answer": lettered.get("answer", [])}
        initial["points"] = "\n".join(record.get("points", []))
        super().__init__(data, initial=initial, prefix=prefix, use_required_attribute=False)
        paradigms = paradigms or paradigm_lists(project)
        self.fields["paradigm"].choices = paradigms(record.get("paradigm"))  # type: ignore[attr-defined]
        self.fields["language"].required = with_scenario
        self._add_options(lettered)
        self._add_judgment(judgment, record["language"])
        self._add_knowledge(record.get("knowledge", []))

    def _cell(self, name: str, label: str, initial: str) -> forms.BoundField:
        widget = forms.Textarea({"rows": 1, "aria-label": label})
        self.fields[name] = forms.CharField(initial=initial, required=False, widget=widget)
        return self[name]

    def _reason_cell(self, name: str, letter: str, record: Record) -> forms.BoundField:
        label = _("Why %(letter)s is right or wrong") % {"letter": letter}
        return self._cell(f"{name}_{letter}", label, _by_letter(record, "option_reasons").get(letter, ""))

    def _add_options(self, record: Record) -> None:
        texts, right = _by_letter(record, "options"), self["answer"].value() or []
        sent = sum(self.add_prefix(f"option_{letter}") in self.data for letter in LETTERS)
        self.letters = LETTERS[: max(max(len(texts), 3) + _SPARE_ROWS, sent)]
        self.option_rows = []
        for letter in self.letters:
            text = self._cell(f"option_{letter}", _("Option %(letter)s") % {"letter": letter}, texts.get(letter, ""))
            reason = self._reason_cell("reason", letter, record)
            self.option_rows.append({"letter": letter, "right": letter in right, "text": text, "reason": reason})

    def _add_judgment(self, record: Record, language: str) -> None:
        # The page's script swaps the labels when the language is changed.
        self.judgment_labels = json.dumps(JUDGMENT_OPTIONS, ensure_ascii=False)
        self.fields["judgment"] = forms.ChoiceField(
            label=_("Key"),
            required=False,
            widget=forms.RadioSelect,
            initial=record["answer"][0] if record else None,
            choices=list(zip(LETTERS, JUDGMENT_OPTIONS[language], strict=False)),
        )
        self.judgment_reasons = [self._reason_cell("judgment_reason", letter, record) for letter in "ABC"]

    def _add_knowledge(self, rows: list[dict[str, str]]) -> None:
        self.columns = knowledge_columns([*rows, dict.fromkeys(("who", "knows", "how"), "")])
        count = max(len(rows) + _SPARE_ROWS, sum(f"knows_{index}_0" in self.data for index in range(MAX_LIST)))
        self.knowledge_rows = [
            [
                self._cell(f"knows_{index}_{place}", f"{knowledge_heading(column)} {index + 1}", row.get(column, ""))
                for place, column in enumerate(self.columns)
            ]
            for index, row in enumerate([*rows, *[{}] * (count - len(rows))])
        ]

    @property
    def judgment_rows(self) -> list[tuple[Any, forms.BoundField]]:
        """Not built in `__init__`, because listing the radio buttons validates the form."""
        return list(zip(self["judgment"], self.judgment_reasons, strict=True))

    def _choices(self) -> dict[str, Any]:
        data = self.cleaned_data
        rules = type_rules(data["type"])
        if not rules.has_options:
            return {"options": [], "answer": [], "option_reasons": []}
        if rules.is_yes_no:
            reasons = [data[field.name] for field in self.judgment_reasons]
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
        data["points"] = data["points"].splitlines() if type_rules(data["type"]).is_judged else []
        data["knowledge"] = [
            {column: data[field.name] for column, field in zip(self.columns, row, strict=True)}
            for row in self.knowledge_rows
        ]
        return {
            name: data[name]
            for name in (*ITEM_FIELDS, *(SCENARIO_FIELDS if self.with_scenario else ()))
            if name in data
        }


class EditForm(ItemForm):
    base = forms.IntegerField(widget=forms.HiddenInput)
    note = _area(_("What did you change, and why?"), 2, required=True)

    def __init__(self, data: Any, *, project: Project, record: Record, **options: Any) -> None:
        super().__init__(data, project=project, record=record, **options)
        self.initial["base"] = record["revision"]
