"""An item's whole history, and what a lead can do with it."""

import json
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.enums import Role
from accounts.models import Member
from annotation import editing, triage
from annotation.access import find_item
from annotation.blind_lists import keyless_title
from annotation.diff import diff_records
from annotation.enums import Status, Via
from annotation.episodes import discarded_with, live_turns, restorable
from annotation.family_tree import variants_of
from annotation.flags.listing import flags_of
from annotation.keys import reveal
from annotation.models import Flag, Item
from annotation.taxonomy.tree import text_of
from generation.results import provenance_of
from generation.screening.results import screenings_of
from review.discussion.records import count_comments
from review.enums import WAITS_IN
from review.models import Outcome
from review.rounds.history import review_history
from review.rounds.waiting import add_people, waiting_rounds
from review.views.key_warning import key_warning
from sombench_core.errors import Conflict, Invalid
from sombench_core.text import to_json
from sombench_core.views import whole_number

_MOST_SIBLINGS = 20
_WITH_A_NOTE = {"discard": triage.discard, "restore": editing.restore, "reopen": editing.reopen}


def _act(request: HttpRequest, member: Member, item: Item) -> None:
    action = request.POST.get("action", "")
    if action in _WITH_A_NOTE:
        if whole_number(request.POST.get("base")) != item.current.number:
            raise Conflict(_("Someone else changed this in the meantime. Nothing was saved."))
        _WITH_A_NOTE[action](member=member, item=item, note=request.POST.get("note", ""))
    elif action == "meta":
        try:
            meta = json.loads(request.POST.get("meta") or "{}")
        except (ValueError, RecursionError):
            raise Invalid({"meta": _("This isn't valid JSON.")}) from None
        triage.set_meta(member=member, item=item, meta=meta)
    else:
        triage.act_on(
            member=member, item_ids=[item.pk], action=action, priority=whole_number(request.POST.get("priority"))
        )


def _history(member: Member, item: Item, flags: list[Flag]) -> list[dict[str, Any]]:
    """The newest first."""
    revisions = list(
        item.revisions.select_related("author", "lead_discard__author")
        .prefetch_related("released_in__release")
        .order_by("number")
    )
    ids = [revision.pk for revision in revisions]
    records = reveal(viewer=member.user, revision_ids=ids, via=Via.PAGE)
    histories = review_history(viewer=member, revision_ids=ids)
    entries = [
        {
            "revision": revision,
            "record": record,
            "history": histories[revision.pk],
            "closed_flags": [flag for flag in flags if flag.closure and flag.revision_id == revision.pk],
            "diff": diff_records(before, record),
        }
        for revision, record, before in zip(revisions, records, [records[0], *records], strict=False)
    ]
    return entries[::-1]


def _discarded_root(item: Item) -> Item | None:
    """The earlier turn whose discard took this one along, while that discard stands."""
    if item.status != Status.DISCARDED or not item.discarded_with_id:
        return None
    return Item.objects.filter(current=item.discarded_with_id, status=Status.DISCARDED).first()


def _verified_turns(item: Item, turns: list[Item]) -> int:
    """Of this turn and those that its discard takes or took along, how many are verified, or were until then."""
    if not item.current.turn:
        return 0
    if item.status != Status.DISCARDED:
        return sum(each.status == Status.VERIFIED for each in turns[item.current.turn - 1 :])
    fallen = [each.current_id for each in (item, *discarded_with([item.current_id]))]
    return Outcome.objects.filter(revision__in=fallen, result=Status.VERIFIED).count()


@require_http_methods(["GET", "POST"])
def item_page(request: HttpRequest, item_id: str) -> HttpResponse:
    member, item = find_item(request, item_id, Role.LEAD)
    # A turn's page shows its whole episode.
    turns = live_turns([item.scenario_id])[item.scenario_id] if item.current.turn else []
    root = _discarded_root(item)
    shown = [*item.revisions.values_list("pk", flat=True), *(each.current_id for each in [*turns, root] if each)]
    if warning := key_warning(request, member, shown, keyless_title(item)):
        return warning
    error = None
    if request.method == "POST":
        try:
            _act(request, member, item)
        except (Invalid, Conflict) as refusal:
            error = refusal
            member, item = find_item(request, item_id, Role.LEAD)
        else:
            messages.success(request, _("Saved."))
            return redirect("item", item.pk)
    flags = flags_of(member, item)
    history = _history(member, item, flags)
    project = member.project
    waits = [
        wait
        for role, status in WAITS_IN.items()
        if status == item.status
        for wait in waiting_rounds(project, role, item=item)
    ]
    siblings = item.scenario.items.filter(current__turn=None).exclude(pk=item.pk).order_by("position")
    records = reveal(viewer=member.user, revision_ids=[each.current_id for each in turns], via=Via.PAGE)
    context = {
        "member": member,
        "item": item,
        "error": error,
        "record": history[0]["record"],
        "paradigm": item.current.paradigm and text_of(item.current.paradigm),
        "meta": request.POST.get("meta") or to_json(item.meta, indent=2),
        "history": history,
        "comments": 0 if any(each["history"].withheld for each in history) else count_comments(item),
        "open_flags": [flag for flag in flags if not flag.closure],
        "provenance": provenance_of(member, item),
        "screenings": screenings_of(member, item),
        "waits": add_people(project, waits),
        "siblings": siblings.values("id", "status", "current__question")[:_MOST_SIBLINGS],
        "more_siblings": max(siblings.count() - _MOST_SIBLINGS, 0),
        "turns": [record | {"status": each.status} for record, each in zip(records, turns, strict=True)],
        "later_turns": len(turns[item.current.turn :]),
        "verified_turns": _verified_turns(item, turns),
        "discarded_root": root,
        "cannot_return": not restorable([item]),
        "variants": variants_of(member, item),
        "exposures": item.exposures.select_related("user", "revision").order_by("at"),
        "events": project.events.filter(target=item.pk).select_related("actor").order_by("-id"),
    }
    return render(request, "sombench_site/item.html", context, status=error.status if error else 200)
