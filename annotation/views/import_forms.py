"""The forms of an import: choosing files, then how to read them."""

from dataclasses import replace
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.enums import Language
from annotation.enums import BlankStory, KeyBase
from annotation.importing.options import Options, clean_mapping
from annotation.importing.parsing.field_labels import MAIN_LABELS, OTHER_LABELS, field_label
from annotation.views.filter_forms import optional_choice
from sombench_core.text import printable
from sombench_core.views import Form

_ASK = _("Ask if it is unclear")
_NO_COLUMN = "-"
_ENCODINGS = [(name, name.upper()) for name in ("utf-8", "gb18030", "big5", "cp1252", "utf-16-le", "utf-16-be")]


def _choice_of_names(label: Any, choices: Any, blank: Any) -> forms.ChoiceField:
    """A browser that translates the page must leave the names of columns and encodings as they are."""
    field = optional_choice(label, choices, blank)
    field.widget.attrs["translate"] = "no"
    return field


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class _OptionsForm(Form):
    batch = forms.CharField(
        label=_("Batch name"), help_text=_("Left empty, it is the first file's name."), required=False, max_length=100
    )
    language = optional_choice(_("If a file has two languages, take"), Language.choices, _("The project's language"))
    key_base = optional_choice(_("If a key is a number"), KeyBase.choices, _ASK)
    blank_story = optional_choice(_("An empty story cell means"), BlankStory.choices, _ASK)
    encoding = _choice_of_names(_("Encoding"), _ENCODINGS, _("Automatic"))
    no_header = forms.BooleanField(label=_("The table has no header line"), required=False)
    draft = forms.BooleanField(label=_("Keep the items as drafts, out of review for now"), required=False)
    skip_invalid = forms.BooleanField(label=_("Import the good rows even if some are bad"), required=False)
    update = forms.BooleanField(label=_("Make new revisions from changed rows whose id is in the bank"), required=False)
    map = forms.CharField(
        label=_("Columns with unusual names"),
        help_text=_("One FIELD=COLUMN on each line, such as story=background."),
        required=False,
        widget=forms.Textarea({"rows": 1}),
    )

    def options(self, *, dry_run: bool) -> Options:
        values = {name: value for name, value in self.cleaned_data.items() if name in Options.__dataclass_fields__}
        mapping = clean_mapping([line for line in self.cleaned_data["map"].splitlines() if line.strip()])
        return Options(mapping=mapping, dry_run=dry_run, **values)


class ImportForm(_OptionsForm):
    # Read from the request: a FileField takes one file.
    uploads = forms.Field(label=_("Files"), required=False, widget=_SeveralFiles)


class PreviewForm(_OptionsForm):
    """Adds a choice of column for each field. A column is posted by its number, since its name may hold line breaks."""

    def __init__(self, data: Any, *, preview: dict[str, Any], chosen: dict[str, Any]) -> None:
        self.headers: list[str] = preview.get("headers", [])
        found: dict[str, dict[str, None]] = {}
        for layout in preview.get("layouts", []):
            for field, header in layout["fields"]:
                found.setdefault(field, {})[printable(header, 30)] = None
        mapping = chosen.get("mapping", {})
        letters = sorted({*"ABCD", *(field for field in [*found, *mapping] if len(field) == 1)})
        main = [*MAIN_LABELS, *letters]
        other = [*OTHER_LABELS, *(letter for letter in "EFGH" if letter not in letters)]
        self.menus = main + other  # the item's fields whose column is chosen from a menu
        numbers = {"": _NO_COLUMN} | {header: str(number) for number, header in enumerate(self.headers)}
        picked = {field: numbers[name] for field, name in mapping.items() if name in numbers and field in self.menus}
        typed = "\n".join(f"{field}={name}" for field, name in mapping.items() if field not in picked)
        initial = {**chosen, "map": typed} | {f"column-{field}": number for field, number in picked.items()}
        super().__init__(data, initial=initial)
        columns = [(str(number), printable(header, 40)) for number, header in enumerate(self.headers)]
        for field in self.menus:
            names = ", ".join(list(found.get(field, ()))[:3]) if field not in mapping else ""
            blank = gettext("Found: %(column)s") % {"column": names} if names else _("Automatic")
            choices = [(_NO_COLUMN, _("No column")), *columns]
            self.fields[f"column-{field}"] = _choice_of_names(field_label(field), choices, blank)
        if sheets := [(name, name) for name in preview.get("sheets", [])]:
            self.fields["sheet"] = forms.MultipleChoiceField(
                label=_("Read only these sheets"), choices=sheets, required=False, widget=forms.CheckboxSelectMultiple
            )
        self.main_columns = [self[f"column-{field}"] for field in main]
        self.other_columns = [self[f"column-{field}"] for field in other]

    def options(self, *, dry_run: bool) -> Options:
        options = super().options(dry_run=dry_run)
        # Changing `no_header` renames every column, so the columns that were chosen no longer apply.
        if options.no_header != self.initial.get("no_header", False):
            return options
        picked = {
            field: "" if number == _NO_COLUMN else self.headers[int(number)]
            for field in self.menus
            if (number := self.cleaned_data[f"column-{field}"])
        }
        return replace(options, mapping={**options.mapping, **picked})
