"""Filters and tags that every template has."""

from typing import Any

from django import template
from django.db.models import TextChoices
from django.template.defaulttags import CsrfTokenNode
from django.urls import reverse
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _

from accounts.enums import Action, InboxKind, Language, Role
from annotation.content import LETTERS
from annotation.enums import (
    SKILL_MEANINGS,
    FlagClosure,
    FlagKind,
    ItemType,
    Length,
    Perspective,
    Skill,
    Status,
    Variant,
)
from annotation.flags.wording import detail
from annotation.item_types import type_rules
from annotation.knowledge import knowledge_columns, knowledge_heading
from annotation.records import Record
from jobs.enums import Cause, label_of
from releases.layout import UNSPECIFIED
from review.enums import Confidence, DisputeSource, Ending, Problem, Reason, SeatState, Stage, Verdict
from review.workbench.proposals import proposal_diff
from sombench_core.text import to_json
from sombench_site.repeats.identity import FORM_ID, new_form_id
from sombench_site.templating.audit_labels import event_detail
from sombench_site.templating.menu import Menu, menu_for
from sombench_site.views.language import PAGE_FIELD, page_behind
from sombench_site.waiting_work import count_unread

register = template.Library()
register.filter("event_detail", event_detail)
register.filter("flag_detail", detail)
register.filter("knowledge_columns", knowledge_columns)
register.filter("knowledge_heading", knowledge_heading)
register.filter("proposal_diff", proposal_diff)
register.filter("skill_meaning", lambda skill: SKILL_MEANINGS[skill])
register.filter("unread", count_unread)
register.filter("type_rules", type_rules)

_ENUMS: dict[str, type[TextChoices]] = {
    "cause": Cause, "ending": Ending, "source": DisputeSource, "seat": SeatState, "flag": FlagKind,
    "action": Action, "language": Language, "length": Length, "perspective": Perspective, "problem": Problem,
    "reason": Reason, "role": Role, "skill": Skill, "stage": Stage, "status": Status,
    "closure": FlagClosure, "inbox": InboxKind, "type": ItemType, "variant": Variant, "verdict": Verdict,
}  # fmt: skip


@register.filter
def word(value: str | None, kind: str) -> str:
    """A stored word as the reader's language has it."""
    if not value or value == UNSPECIFIED:
        return _("Not given")
    return label_of(_ENUMS[kind], value)


@register.filter
def flag_kinds(flags: list[dict[str, str]]) -> list[str]:
    """Each kind once."""
    return list(dict.fromkeys(flag["kind"] for flag in flags))


@register.filter
def unit_label(label: str) -> str:
    """A unit is labelled with the stored words for what it writes."""
    words = dict([*Perspective.choices, *Length.choices, *Variant.choices])
    return " ".join(str(words.get(each, each)) for each in label.split())


@register.filter
def confidence_word(level: int) -> str:
    return str(Confidence(level).label)


@register.filter
def at(mapping: dict[str, Any], key: str) -> Any:
    return mapping.get(key, "")


@register.filter
def percent(share: float) -> str:
    return f"{round(share * 100, 1):g}%"


@register.filter
def plain(value: Any) -> str:
    return value if isinstance(value, str) else to_json(value)


@register.filter
def html_lang(language: str) -> str:
    return "zh-Hans" if language == Language.ZH else language


@register.filter
def option_rows(item: Record) -> list[dict[str, Any]]:
    reasons = dict(zip(LETTERS, item.get("option_reasons", []), strict=False))
    each_reacts = item.get("reactions") and type_rules(item["type"]).reacts_to_each_option
    reactions = dict(zip(LETTERS, item["reactions"] if each_reacts else [], strict=False))
    moves = dict(zip(LETTERS, item.get("moves", []), strict=False))
    return [
        {
            "letter": letter,
            "text": text,
            "reason": reasons.get(letter, ""),
            "reaction": reactions.get(letter, ""),
            "move": moves.get(letter),
            "right": letter in item.get("answer", []),
            "own": letter in item.get("own_answer", []),
        }
        for letter, text in zip(LETTERS, item["options"], strict=False)
    ]


@register.simple_tag(takes_context=True)
def page_menu(context: template.RequestContext) -> Menu:
    return menu_for(context.request, context.get("member"), context.get("menu_route") or "")


@register.simple_tag(takes_context=True)
def nav_link(context: template.RequestContext, route: str, slug: str, label: str) -> str:
    address = reverse(route, args=[slug])
    current = "page" if context.request.path == address else "false"
    return format_html('<a href="{}" aria-current="{}">{}</a>', address, current, label)


@register.simple_tag(takes_context=True)
def csrf_token(context: template.RequestContext) -> str:
    """Django's tag, and what else each form must send. It keeps Django's name so that no form can leave it out."""
    fields = {FORM_ID: new_form_id()}
    if context.request.method == "POST":
        fields[PAGE_FIELD] = context.get(PAGE_FIELD) or page_behind(context.request)
    hidden = format_html_join("", '<input type="hidden" name="{}" value="{}">', fields.items())
    return CsrfTokenNode().render(context) + hidden
