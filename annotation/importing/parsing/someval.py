"""SoMEval's rows: `{story, question, answer: {correct_answers, wrong_answers}, meta}`."""

from collections.abc import Mapping, Set
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from annotation.enums import ShippedTaxonomy
from annotation.importing.options import hinted
from annotation.importing.parsing import layouts
from annotation.importing.parsing.options_and_keys import Values, label_of, read_key, read_options
from annotation.item_types import TYPES
from annotation.taxonomy.shipped import shipped_names
from sombench_core.errors import Invalid

DIM = "meta.dim"
_IN_META = {
    "type": ("qtype", {rules.someval_code: code for code, rules in TYPES.items()}),
    "perspective": ("perspective", {name: name for name in ("first_person", "third_person")}),
    "length": ("length_mode", {name: name for name in ("short", "long")}),
    "language": ("lang", {name: name for name in ("zh", "en")}),
    "variant": ("variant", {"base": "original", "hardest": "hardened"}),
}
_IN_OUR_META = {"variant": "rewrite", "family_id": "family_id"}


@dataclass(frozen=True)
class Paradigms:
    """A project's paradigms, as Chinese names by code, and the canary that marks its own exports."""

    names: Mapping[str, str]
    canary: str

    def include_dim_of(self, meta: Mapping[str, Any]) -> bool:
        """Whether `meta.dim` is one of these. The shipped taxonomies use the same codes for other paradigms."""
        if (name := self.names.get(str(meta.get("dim")))) is None:
            return False
        if meta.get("canary") == self.canary:
            return True
        if "dim_name" in meta:
            return bool(meta["dim_name"] == name)
        # A row without a name is SoMBench's own, or from version 0.1.0, which shipped one taxonomy.
        is_ours = {"canary", "scripted_reviews"} <= meta.keys()
        return (
            shipped_names(ShippedTaxonomy.DEFAULT if is_ours else ShippedTaxonomy.SOMBENCH_V4).get(meta["dim"]) == name
        )


def add_fields_from_meta(values: Values, left_out: Set[str], paradigms: Paradigms | None, notes: list[str]) -> None:
    """What has no equal here, such as another's variant `varA`, stays in `meta` alone."""
    if not isinstance(meta := values.get("meta"), dict):
        return
    found: Values = {field: words.get(str(meta.get(name))) for field, (name, words) in _IN_META.items()}
    found["source_id"] = meta.get("id") if meta.get("id") is not None else meta.get("sample_id")
    found["points"] = meta.get("scoring_points") or None
    found["paradigm"] = meta["dim"] if paradigms and paradigms.include_dim_of(meta) else None
    # Only our own export has this name. One of 0.1.0 is read as it was, or a second import would double its rewrites.
    if "dim_name" in meta:
        found |= {field: meta[name] for field, name in _IN_OUR_META.items() if meta.get(name)}
        found["origin"] = {"model_written": True} if meta.get("model_written") is True else None
    for field, value in found.items():
        if value is not None and field not in left_out:
            values.setdefault(field, value)
    if meta.get("dim") and "paradigm" not in {*values, *left_out}:
        message = _(
            "“%(column)s” isn't known to hold this project's paradigms, so it stays an extra field. "
            "If it does, choose it as the paradigm's column."
        )
        notes.append(hinted(message % {"column": DIM}, f"--map paradigm={DIM}"))


def check_letters(cells: Mapping[str, Any], values: Values, right: Any, wrong: Any) -> None:
    """`correct_letters` gives the key a second time. Where the options have no order, only its size can be checked."""
    holders = [each for each in (values.get("answer"), cells, values.get("meta")) if isinstance(each, dict)]
    stated = next((each["correct_letters"] for each in holders if each.get("correct_letters")), None)
    rights, wrongs = layouts.texts_in(right, "answer"), layouts.texts_in(wrong, "answer")
    listed = values.get("options") or next((each["options"] for each in holders if each.get("options")), None)
    if stated is None or not (listed or wrongs):
        return
    texts = read_options(listed, keep_labels=True) if isinstance(listed, list | dict) else []
    if all(map(label_of, texts or rights + wrongs)):
        texts = sorted(texts or rights + wrongs, key=label_of)
    options = read_options(texts, keep_labels=False)
    letters = read_key(stated, [""] * len(options or rights + wrongs), judgment=False)
    if letters != read_key(rights, options, judgment=False) if options else len(letters) != len(rights):
        message = _("The row gives its key twice, and the letters (%(letters)s) and the texts disagree.")
        raise Invalid({"correct_letters": message % {"letters": ", ".join(letters)}})
