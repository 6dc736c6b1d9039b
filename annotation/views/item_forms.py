"""The item editor's form: to and from the fields of an item record."""

import json
from collections.abc import Callable
from functools import cache
from itertools import zip_longest
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from accounts.enums import Language
from accounts.models import Project
from annotation.content import ITEM_FIELDS, LETTERS, SCENARIO_FIELDS
from annotation.enums import SKILL_MEANINGS, ItemType, Length, Perspective, Skill
from annotation.item_types import type_rules
from annotation.item_types.judgment import JUDGMENT_OPTIONS
from annotation.knowledge import knowledge_columns, knowledge_heading
from annotation.records import Record
from annotation.views.filter_forms import optional_choice, paradigm_choices
from sombench_core.text import MAX_LIST
from sombench_core.views import Form, whole_number

_SPARE_ROWS = 2


def _area(label: Any, rows: int, help_text: Any = "", *, required: bool = False) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=required, widget=forms.Textarea({"rows": rows}))


def _by_letter(record: Record, name: str) -> dict[str, str]:
    return dict(zip(LETTERS, record.get(name, []), strict=False))


def new_record(project: Project, turn: int | None = None) -> Record:
    return {"type": ItemType.SINGLE, "language": project.language, "turn": turn}


def paradigm_lists(project: Project) -> Callable[[str | None], list[Any]]:
    """The paradigms to offer an item that has this one, read once for each."""
    return cache(lambda own: paradigm_choices(project, _("Not given"), keep=own))


class TypeRadios(forms.RadioSelect):
    """Each button names its type's traits, by which the styles and the script fit the editor to it."""

    def create_option(self, name: str, value: Any, *args: Any, **kwargs: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **kwargs)
        traits = ("has_options", "is_yes_no", "allows_several", "is_judged", "reacts_to_each_option")
        option["attrs"]["data-traits"] = " ".join(each for each in traits if getattr(type_rules(value), each))
        return option


class StoryForm(Form):
    story = _area(_("Story"), 8)
    language = forms.ChoiceField(label=_("Language"), choices=Language.choices)
    perspective = optional_choice(_("Perspective"), Perspective.choices, _("Not given"))
    length = optional_choice(_("Length"), Length.choices, _("Not given"))
    # It holds no input. The rules report the table's faults under this name.
    knowledge = forms.Field(required=False)

    def __init__(self, data: Any, *, record: Record, prefix: str | None = None) -> None:
        super().__init__(data, initial=record, prefix=prefix, use_required_attribute=False)
        self._add_knowledge(record.get("knowledge", []))

    def _cell(self, name: str, label: str, initial: str) -> forms.BoundField:
        widget = forms.Textarea({"rows": 1, "aria-label": label})
        self.fields[name] = forms.CharField(initial=initial, required=False, widget=widget)
        return self[name]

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

    def values(self) -> dict[str, Any]:
        data = self.cleaned_data
        knowledge = [
            {column: data[field.name] for column, field in zip(self.columns, row, strict=True)}
            for row in self.knowledge_rows
        ]
        return {name: data[name] for name in SCENARIO_FIELDS} | {"knowledge": knowledge}


class ItemForm(StoryForm):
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
    # It holds no input. The rules report the options' faults under this name.
    options = forms.Field(required=False)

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
        record = record or new_record(project)
        self.is_turn = bool(record.get("turn"))
        self.with_scenario = with_scenario
        self.old_evidence = record.get("evidence", [])
        # The page has one table for lettered options and one for a judgment. The record fills only its own.
        lettered, judgment = ({}, record) if type_rules(record["type"]).is_yes_no else (record, {})
        initial = {**record, "evidence": "\n".join(self.old_evidence), "answer": lettered.get("answer", [])}
        initial["points"] = "\n".join(record.get("points", []))
        super().__init__(data, record=initial, prefix=prefix)
        paradigms = paradigms or paradigm_lists(project)
        self.fields["paradigm"].choices = paradigms(record.get("paradigm"))  # type: ignore[attr-defined]
        self.fields["language"].required = with_scenario
        self._add_options(lettered)
        self._add_judgment(judgment, record["language"])
        if self.is_turn:
            self._add_turn(record, lettered, judgment)

    def _reason_cell(self, name: str, letter: str, record: Record) -> forms.BoundField:
        label = _("Why %(letter)s is right or wrong") % {"letter": letter}
        return self._cell(f"{name}_{letter}", label, _by_letter(record, "option_reasons").get(letter, ""))

    def _add_options(self, record: Record) -> None:
        texts, right = _by_letter(record, "options"), self["answer"].value() or []
        sent = sum(self.add_prefix(f"option_{letter}") in self.data for letter in LETTERS)
        self.letters = LETTERS[: max(max(len(texts), 3) + _SPARE_ROWS, sent)]
        self.option_rows: list[dict[str, Any]] = []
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

    def _move_cell(self, name: str, letter: str, record: Record) -> forms.BoundField:
        widget = forms.Select({"aria-label": _("What choosing %(letter)s shows") % {"letter": letter}})
        choices, initial = [("", _("Shows no skill")), *Skill.choices], _by_letter(record, "moves").get(letter)
        self.fields[f"{name}_{letter}"] = forms.ChoiceField(
            choices=choices, initial=initial, required=False, widget=widget
        )
        return self[f"{name}_{letter}"]

    def _add_turn(self, record: Record, lettered: Record, judgment: Record) -> None:
        reacts_to_each = type_rules(record["type"]).reacts_to_each_option
        skills = [(skill.value, f"{skill.label} · {SKILL_MEANINGS[skill]}") for skill in Skill]
        self.fields |= {
            "turn": forms.IntegerField(required=False, widget=forms.HiddenInput({"data-kept": True})),
            "event": _area(_("Event"), 2, _("What happens next, whatever was answered before. Turn 1 needs none.")),
            "reaction": _area(_("Reaction to any answer"), 2, _("What the others then say or do.")),
            "skill": optional_choice(_("Skill"), skills, _("Not given")),
            "reactions": forms.Field(required=False),
            "moves": forms.Field(required=False),
        }
        self.fields["evidence"].help_text = _("Quotes from the story or from the events so far, one on each line.")
        self.initial["reaction"] = "" if reacts_to_each else "".join(record.get("reactions", [])[:1])
        reactions = _by_letter(record, "reactions") if reacts_to_each else {}
        for letter, row in zip(self.letters, self.option_rows, strict=True):
            label = _("Reaction to %(letter)s") % {"letter": letter}
            row["reaction"] = self._cell(f"reaction_{letter}", label, reactions.get(letter, ""))
            # A row holds several boxes, which the table's headings don't tell apart.
            for name in ("text", "reaction", "reason"):
                attrs = row[name].field.widget.attrs
                attrs["placeholder"] = attrs["aria-label"]
            row["move"] = self._move_cell("move", letter, lettered)
        self.judgment_moves = [self._move_cell("judgment_move", letter, judgment) for letter in "ABC"]

    @property
    def number(self) -> int | None:
        """A turn's place in its episode, as the form has it."""
        return whole_number(str(self["turn"].value() or "")) if self.is_turn else None

    @property
    def judgment_rows(self) -> list[tuple[Any, forms.BoundField, forms.BoundField | None]]:
        """Not built in `__init__`, because listing the radio buttons validates the form."""
        return list(zip_longest(self["judgment"], self.judgment_reasons, self.judgment_moves if self.is_turn else ()))

    def _kept_letters(self) -> list[str]:
        """Blank rows are dropped. A row that is ticked, explained or reacted to isn't blank."""
        data = self.cleaned_data
        names = ["option", "reason", *(["reaction"] if type_rules(data["type"]).reacts_to_each_option else [])]
        return [
            each for each in self.letters if each in data["answer"] or any(data.get(f"{name}_{each}") for name in names)
        ]

    def _of_the_turn(self) -> dict[str, Any]:
        data = self.cleaned_data
        rules = type_rules(data["type"])
        kept = self._kept_letters() if rules.has_own_options else []
        moves = [field.name for field in self.judgment_moves] if rules.is_yes_no else [f"move_{each}" for each in kept]
        reactions = [f"reaction_{each}" for each in kept] if rules.reacts_to_each_option else ["reaction"]
        return {
            "turn": data["turn"] or self.initial["turn"],
            "reactions": [data[name] for name in reactions],
            "moves": [data[name] for name in moves],
        }

    def _choices(self) -> dict[str, Any]:
        data = self.cleaned_data
        rules = type_rules(data["type"])
        if not rules.has_options:
            return {"options": [], "answer": [], "option_reasons": []}
        if rules.is_yes_no:
            reasons = [data[field.name] for field in self.judgment_reasons]
            return {"options": [], "answer": [data["judgment"]] if data["judgment"] else [], "option_reasons": reasons}
        kept = self._kept_letters()
        return {
            "options": [data[f"option_{letter}"] for letter in kept],
            "answer": [LETTERS[index] for index, letter in enumerate(kept) if letter in data["answer"]],
            "option_reasons": [data[f"reason_{letter}"] for letter in kept],
        }

    def values(self) -> dict[str, Any]:
        data = {**self.cleaned_data, **self._choices(), **(self._of_the_turn() if self.is_turn else {})}
        quotes = data["evidence"].replace("\r\n", "\n")
        # A quote may itself hold a line break, so an untouched list is not split again.
        data["evidence"] = self.old_evidence if quotes == "\n".join(self.old_evidence) else quotes.split("\n")
        data["points"] = data["points"].splitlines() if type_rules(data["type"]).is_judged else []
        story = super().values() if self.with_scenario else {}
        return {name: data[name] for name in ITEM_FIELDS if name in data} | story


class EditForm(ItemForm):
    base = forms.IntegerField(widget=forms.HiddenInput)
    note = _area(_("What did you change, and why?"), 2, required=True)

    def __init__(self, data: Any, *, project: Project, record: Record, **options: Any) -> None:
        super().__init__(data, project=project, record=record, **options)
        self.initial["base"] = record["revision"]
