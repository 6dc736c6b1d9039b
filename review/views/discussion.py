"""Asking the lead, the thread that follows, and an item's discussion."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from accounts.models import Member
from annotation.enums import Via
from annotation.keys import has_seen, reveal
from annotation.models import Item, ItemRevision
from annotation.records import Record, keyless_record
from review.access import find_discussed_item, find_thread, own_assignment
from review.discussion import posting
from review.discussion.reading import check_verdicts_in, comments_for, known_revision, verdicts_to_come
from review.discussion.records import message_records, own_threads, thread_record, why_closed
from review.enums import Purpose
from review.models import Thread
from review.rounds.history import correction_record
from review.views.key_warning import key_warning
from review.workbench import guidelines
from review.workbench.stages import reached_revisions
from sombench_core.errors import Conflict, Forbidden, Invalid
from sombench_core.ids import owner_of


def _refusal_of(act: Callable[[], object]) -> Invalid | Conflict | None:
    try:
        act()
    except (Invalid, Conflict) as refusal:
        return refusal
    return None


def _page(request: HttpRequest, template: str, refusal: Invalid | Conflict | None, **context: Any) -> HttpResponse:
    """After a refusal the form holds what was sent."""
    context |= {"refusal": refusal, "typed": request.POST if refusal else {}}
    return render(request, f"review/discussion/{template}.html", context, status=refusal.status if refusal else 200)


def _items(member: Member, revision_ids: list[str], *, keys: bool) -> list[Record]:
    if keys:
        return reveal(viewer=member.user, revision_ids=revision_ids, via=Via.PAGE)
    return [keyless_record(each) for each in ItemRevision.objects.filter(pk__in=revision_ids)]


@require_http_methods(["GET", "POST"])
def questions_page(request: HttpRequest, assignment_id: str) -> HttpResponse:
    """In the workbench it is a dialog, so that the stage's form stays as it is."""
    assignment = own_assignment(request, assignment_id)
    in_dialog, refusal = "HX-Request" in request.headers, None
    if request.method == "POST":
        text, item = request.POST.get("text"), request.POST.get("item")
        refusal = _refusal_of(lambda: posting.ask(assignment=assignment, text=text, item=item))
        if not refusal and not in_dialog:
            messages.success(request, _("Sent. The reply will come to your inbox."))
            return redirect("questions", assignment.pk)
    return _page(
        request,
        "ask_form" if in_dialog else "ask",
        refusal,
        member=assignment.member,
        seat={"id": assignment.pk, "can_submit": assignment.can_submit},
        questions=[(each.item_id, each.question) for each in reached_revisions(assignment)],
        threads=own_threads(assignment, via=Via.PAGE),
        in_dialog=in_dialog,
        sent=request.method == "POST" and not refusal,
    )


def _post_to(request: HttpRequest, member: Member, thread: Thread) -> None:
    if "open_key" in request.POST:
        thread_record(member, thread, via=Via.PAGE, agreed=True)
    elif "line" in request.POST:
        if not member.is_lead:
            raise Forbidden(_("Only a lead can change the guidelines."))
        saved = guidelines.add_line(project=member.project, text=request.POST["line"], actor=member.user)
        messages.success(request, _("Version %(number)d is in force.") % {"number": saved.version})
    else:
        procedural = "procedural" in request.POST
        posting.reply(member=member, thread=thread, text=request.POST.get("text"), procedural=procedural)
        messages.success(request, _("Sent."))


def _round_behind(member: Member, thread: Thread, answering: bool) -> dict[str, Any]:
    """For a lead, the keys and what kind of round it is. The person who asked has their own round's page for that."""
    seat = thread.assignment
    assert seat
    named = [each for each in seat.shown_ids if owner_of(each) == thread.item_id]
    if named and answering and seat.is_episode:
        named = seat.shown_ids[: seat.shown_ids.index(named[0]) + 1]  # a turn makes no sense without those before it
    shown: dict[str, Any] = {
        "scenario": {name: getattr(seat.round.scenario_revision, name) for name in ("story", "language")},
        "items": _items(member, named or (seat.shown_ids if answering else []), keys=answering),
        "seat_id": seat.pk,
    }
    if answering:
        made, items = thread.corrections.select_related("review__answer"), {each["id"]: each for each in shown["items"]}
        shown |= {
            "asker": seat.member.user.username,
            "asker_waits": verdicts_to_come(seat.member, thread.item_ids),
            "disguised": Purpose(seat.purpose).label
            if seat.purpose not in (Purpose.REVIEW, Purpose.CALIBRATION)
            else "",
            "edited": Item.with_set_aside.filter(pk__in=items).exclude(current__in=seat.shown_ids).exists(),
            "in_bank": seat.purpose != Purpose.CATCH,
            "corrections": [
                (items[owner_of(each.review.answer.revision_id)], correction_record(each)) for each in made
            ],
        }
    return shown


@require_http_methods(["GET", "POST"])
def thread_page(request: HttpRequest, thread_id: str) -> HttpResponse:
    member, thread = find_thread(request, thread_id)
    refusal = None
    if request.method == "POST" and not (refusal := _refusal_of(lambda: _post_to(request, member, thread))):
        return redirect("thread", thread.pk)
    record = thread_record(member, thread, via=Via.PAGE)
    closed, answering = record["closed"], not record["messages"][0]["own"]
    # Until a lead may read it, even which round it is about stays unsaid.
    behind = {} if answering and closed else _round_behind(member, thread, answering)
    answers = [each for each in record["messages"] if each["own"]] if answering else []
    context = {"member": member, "thread": record, "closed": closed, "answering": answering, "answers": answers}
    return _page(request, "thread", refusal, title=thread.get_topic_display(), **context, **behind)


@require_http_methods(["GET", "POST"])
def discussion_page(request: HttpRequest, item_id: str) -> HttpResponse:
    member, item = find_discussed_item(request, item_id)
    check_verdicts_in(member, [item.pk])
    known = [known_revision(member, item)]
    # Even that nobody has written here hints at the item.
    unseen = member.takes_seats and not has_seen(member.user, known)
    if unseen and (warning := key_warning(request, member, known, _("Discussion"))):
        return warning
    agreed, refusal = "open_key" in request.POST, None
    if request.method == "POST" and not agreed:
        refusal = _refusal_of(lambda: posting.comment(member=member, item=item, text=request.POST.get("text")))
    comments = message_records(member, comments_for(member, item), via=Via.PAGE, agreed=agreed)
    if request.method == "POST" and not refusal:
        return redirect("discussion", item.pk)
    # A catch's own key isn't the one that its reviewers were shown.
    keys = member.is_lead and not item.set_aside
    [record] = _items(member, known, keys=keys)
    asked = item.threads.exclude(assignment=None) if keys else item.threads.filter(assignment__member=member)
    context = {
        "member": member,
        "comments": comments,
        "closed": why_closed(comments),
        "scenario": record,
        "items": [record],
        "in_bank": keys,
    }
    return _page(
        request,
        "item",
        refusal,
        asked=asked.order_by("opened_at"),
        is_catch=member.is_lead and item.set_aside,
        **context,
    )
