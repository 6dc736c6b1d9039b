"""Choosing items: one filter for the bank's list, its bulk actions and a release."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from accounts.models import Project
from annotation.content import clean_choice
from annotation.enums import ANY_FLAG, FlagKind, ItemType, Length, Perspective, Status, Variant
from annotation.models import Flag, Item
from sombench_core.errors import Invalid
from sombench_core.text import clean_text

CHOICES = {"status": Status, "type": ItemType, "perspective": Perspective, "length": Length, "variant": Variant}
FLAG_CHOICES = [ANY_FLAG, *FlagKind.values]
# Whether an item matches one of these tells part of its key.
KEY_FILTERS = ("paradigm", "variant", "flag")
_JSON_CHARACTER = r'(?:[^"\\]|\\[^u]|\\u....)'


def _in_an_option(term: str) -> Q:
    """Options are stored as a JSON list, whose own brackets, commas and quotes must match nothing."""
    stored = json.dumps(term, ensure_ascii=False)[1:-1]
    inside_a_text = rf'^\[(?:"{_JSON_CHARACTER}*", *)*"{_JSON_CHARACTER}*{re.escape(stored)}'
    # The first test is quick, and leaves few rows for the second.
    return Q(current__options__icontains=stored) & Q(current__options__iregex=inside_a_text)


@dataclass(frozen=True)
class ItemFilter:
    q: str = ""
    status: str = ""
    type: str = ""
    perspective: str = ""
    length: str = ""
    variant: str = ""
    paradigm: str = ""
    flag: str = ""  # a kind of open flag, or `any`
    held: bool | None = None
    batch: list[str] = field(default_factory=list)
    without_batch: list[str] = field(default_factory=list)

    @classmethod
    def clean(cls, project: Project, values: Mapping[str, Any]) -> "ItemFilter":
        given = {each.name: values[each.name] for each in fields(cls) if values.get(each.name) not in (None, "", [])}
        for name in given.keys() & CHOICES.keys():
            given[name] = clean_choice(given[name], name, CHOICES[name].values)
        if "flag" in given:
            given["flag"] = clean_choice(given["flag"], "flag", FLAG_CHOICES)
        for name in given.keys() & {"q", "paradigm"}:
            given[name] = clean_text(given[name], name, limit=200)
        if "paradigm" in given and not project.taxonomy.filter(code=given["paradigm"]).exists():
            raise Invalid({"paradigm": _("The taxonomy has no code “%(code)s”.") % {"code": given["paradigm"]}})
        for name in given.keys() & {"batch", "without_batch"}:
            given[name] = [given[name]] if isinstance(given[name], str) else given[name]
            known = list(project.batches.order_by("created_at").values_list("name", flat=True))
            for batch in given[name]:
                clean_choice(batch, name, known)
        return cls(**given)

    def given(self) -> dict[str, Any]:
        """The fields that are set."""
        return {name: value for name, value in asdict(self).items() if value not in (None, "", [])}

    def without_keys(self) -> "ItemFilter":
        return replace(self, paradigm="", variant="", flag="")

    def apply(self, items: QuerySet[Item], *, search_keys: bool = False) -> QuerySet[Item]:
        equal = {
            "status": self.status,
            "current__type": self.type,
            "current__scenario_revision__perspective": self.perspective,
            "current__scenario_revision__length": self.length,
            "scenario__variant": self.variant,
            "held": self.held,
            "batch__name__in": self.batch,
        }
        items = items.filter(**{name: value for name, value in equal.items() if value not in (None, "", [])})
        if self.without_batch:
            items = items.exclude(batch__name__in=self.without_batch)
        if self.flag:
            flags = Flag.objects.filter(item=OuterRef("pk"), closure="")
            flags = flags if self.flag == ANY_FLAG else flags.filter(kind=self.flag)
            items = items.filter(Exists(flags)).exclude(status=Status.DISCARDED)
        if self.paradigm:
            code = "current__paradigm__code"
            items = items.filter(Q(**{code: self.paradigm}) | Q(**{f"{code}__startswith": f"{self.paradigm}."}))
        # Substrings, not words: Chinese has no spaces to find words by.
        columns = ["current__scenario_revision__story", "current__question"]
        if search_keys:
            columns += ["current__reference", "current__rationale", "source_id"]
        for term in self.q.split():
            match = Q(pk=term) | Q(scenario_id=term) | _in_an_option(term)
            for column in columns:
                match |= Q(**{f"{column}__icontains": term})
            items = items.filter(match)
        return items


def check_filter(wanted: ItemFilter, *, keys: bool) -> None:
    """`keys` says whether this person may use the filters on the key."""
    if not keys and (leaks := [name for name in KEY_FILTERS if getattr(wanted, name)]):
        raise Invalid({leaks[0]: _("You take seats in this project, and this filter would tell you part of a key.")})
