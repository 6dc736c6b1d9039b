"""Choosing items: one filter for the bank's list, its bulk actions and a release."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, TextChoices
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.models import Project
from annotation.content import clean_choice
from annotation.enums import ANY_FLAG, FlagKind, ItemType, Length, Perspective, Status, Variant
from annotation.episodes import NOT_A_LATER_TURN
from annotation.models import Flag, Item
from sombench_core.errors import Invalid
from sombench_core.text import clean_text


class Structure(TextChoices):
    EPISODE = "episode", gettext_lazy("Episodes")
    SINGLE_TURN = "single_turn", gettext_lazy("Single-turn items")


CHOICES = {
    "status": Status,
    "type": ItemType,
    "perspective": Perspective,
    "length": Length,
    "variant": Variant,
    "structure": Structure,
}
FLAG_CHOICES = [ANY_FLAG, *FlagKind.values]
# Whether an item matches one of these tells part of its key.
KEY_FILTERS = ("paradigm", "variant", "flag")
_JSON_CHARACTER = r'(?:[^"\\]|\\[^u]|\\u....)'


def _in_a_list(column: str, term: str) -> Q:
    """Options and reactions are stored as a JSON list, whose own brackets, commas and quotes must match nothing."""
    stored = json.dumps(term, ensure_ascii=False)[1:-1]
    inside_a_text = rf'^\[(?:"{_JSON_CHARACTER}*", *)*"{_JSON_CHARACTER}*{re.escape(stored)}'
    # The first test is quick, and leaves few rows for the second.
    return Q(**{f"{column}__icontains": stored}) & Q(**{f"{column}__iregex": inside_a_text})


def _holding(term: str, *, search_keys: bool) -> Q:
    """A substring, not a word: Chinese has no spaces to find words by."""
    own = (
        Q(current__question__icontains=term) | Q(current__event__icontains=term) | _in_a_list("current__options", term)
    )
    if search_keys:
        own |= _in_a_list("current__reactions", term)
        for column in ("current__reference", "current__rationale", "source_id"):
            own |= Q(**{f"{column}__icontains": term})
    else:
        own &= NOT_A_LATER_TURN
    return Q(pk=term) | Q(scenario_id=term) | own | Q(current__scenario_revision__story__icontains=term)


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
    structure: str = ""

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
            "scenario__is_episode": self.structure and self.structure == Structure.EPISODE,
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
        for term in self.q.split():
            items = items.filter(_holding(term, search_keys=search_keys))
        return items


def check_filter(wanted: ItemFilter, *, keys: bool) -> None:
    """`keys` says whether this person may use the filters on the key."""
    if not keys and (leaks := [name for name in KEY_FILTERS if getattr(wanted, name)]):
        raise Invalid({leaks[0]: _("You take seats in this project, and this filter would tell you part of a key.")})
