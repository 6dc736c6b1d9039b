"""The reviewer's and adjudicator's pages: a round at each stage, and their own past work."""

import json
from collections.abc import Callable
from functools import wraps

from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.html import format_html
from django.utils.translation import gettext as _
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import HttpResponseClientRedirect, replace_url

from accounts.access import member_of
from accounts.models import Member
from annotation.records import question_of
from review.access import own_assignment
from review.enums import Purpose, Stage
from review.models import Assignment
from review.views.verdict_form import YES_NO, typed_for, verdict_from
from review.views.workbench_context import round_context
from review.workbench import own_work, stages
from review.workbench.claiming import claim_next
from review.workbench.drafts import PROPOSED_TEXTS, add_unseen_words, save_draft
from review.workbench.turns import submit_turn
from review.workbench.uncounted import uncounted_of
from sombench_core.errors import Invalid, Refusal
from sombench_core.ids import owner_of
from sombench_core.views import paginate, whole_number


def _is_fragment(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def _show(
    request: HttpRequest,
    assignment: Assignment,
    errors: dict[str, str] | None = None,
    added: dict[str, str] | None = None,
) -> HttpResponse:
    context = round_context(assignment, request.POST, errors or {}, added or {})
    template = "review/round.html" if _is_fragment(request) else "review/assignment.html"
    return render(request, template, context, status=400 if errors else 409 if added else 200)


def _go_to(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    address = reverse("assignment", args=[assignment.pk])
    return replace_url(_show(request, assignment), address) if _is_fragment(request) else redirect(address)


def _go_home(request: HttpRequest, member: Member, message: str) -> HttpResponse:
    messages.success(request, message)
    address = reverse("project", args=[member.project.slug])
    return HttpResponseClientRedirect(address) if _is_fragment(request) else redirect(address)


def _go_to_next_round(request: HttpRequest, member: Member, role: str, done: str = "") -> HttpResponse:
    if assignment := claim_next(member=member, role=role):
        return _go_to(request, assignment)
    return _go_home(request, member, format_html("{} {}", _("No round waits for you now."), done))


@require_POST
def next_round(request: HttpRequest, slug: str, role: str) -> HttpResponse:
    return _go_to_next_round(request, member_of(request, slug), role)


@require_GET
def assignment_page(request: HttpRequest, assignment_id: str) -> HttpResponse:
    return _show(request, own_assignment(request, assignment_id))


def _json_field(request: HttpRequest, name: str) -> object:
    try:
        return json.loads(request.POST.get(name, ""))
    except (ValueError, RecursionError):
        return None


def _unseen_words(request: HttpRequest, assignment: Assignment) -> dict[str, str]:
    """The page may have been open while its author went on typing on another device."""
    if assignment.stage == Stage.SOLVE:
        names = [f"answer-{each.item_id}" for each in stages.open_revisions(assignment) if not each.options]
    else:
        names = [
            "note",
            *(f"{name}-{owner_of(each)}" for each in assignment.revision_ids for name in ("note", *PROPOSED_TEXTS)),
        ]
    return add_unseen_words(
        assignment=assignment,
        sent={name: request.POST[name] for name in names if name in request.POST},
        seen=request.POST.get("draft_seen", ""),
        replaces=_json_field(request, "replaces"),
    )


def _stage_form(submit: Callable[[HttpRequest, Assignment], HttpResponse]) -> Callable[..., HttpResponse]:
    """Makes a view that shows the form again if it is refused, or lacks words that were saved from another tab."""

    @require_POST
    @wraps(submit)
    def view(request: HttpRequest, assignment_id: str) -> HttpResponse:
        assignment = own_assignment(request, assignment_id)
        try:
            if added := _unseen_words(request, assignment):
                return _show(request, assignment, added=added)
            return submit(request, assignment)
        except Invalid as invalid:
            return _show(request, assignment, invalid.fields)

    return view


@_stage_form
def scenario_check(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    checks = {name: YES_NO.get(request.POST.get(name, "")) for name in ("coherent", "boundaries_clear")}
    note = request.POST.get("note", "")
    # A "no" sends the whole round to adjudication, so a wrong click mustn't be enough.
    if False in checks.values() and None not in checks.values() and not note.strip():
        raise Invalid({"note": _("Give your reason in the note.")})
    stages.submit_scenario_check(assignment=assignment, note=note, **checks)
    return _go_to(request, assignment)


@_stage_form
def answers(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    given, confidence = {}, {}
    for each in stages.revisions_of(assignment):
        typed = typed_for(request.POST, each.item_id)
        given[each.item_id] = typed["letters" if each.options else "text"]
        confidence[each.item_id] = whole_number(typed["confidence"])
    stages.submit_answers(assignment=assignment, answers=given, confidence=confidence)
    return _go_to(request, assignment)


@_stage_form
def turns(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    item_id = request.POST.get("item", "")
    typed = typed_for(request.POST, item_id)
    is_written = any(each.item_id == item_id and not each.options for each in stages.reached_revisions(assignment))
    answer = typed["text" if is_written else "letters"]
    submit_turn(assignment=assignment, item=item_id, answer=answer, confidence=whole_number(typed["confidence"]))
    return _go_to(request, assignment)


@_stage_form
def verdicts(request: HttpRequest, assignment: Assignment) -> HttpResponse:
    given = {
        each.item_id: verdict_from(request.POST, question_of(each) | {"reactions": each.reactions})
        for each in stages.revisions_of(assignment)
    }
    stages.submit_verdicts(assignment=assignment, verdicts=given)
    if uncounted_of(assignment):
        return _go_to(request, assignment)  # its last page says what doesn't count, and why
    address = reverse("assignment", args=[assignment.pk])
    saved = format_html('{} <a href="{}">{}</a>', _("Your review is saved."), address, _("See or correct it"))
    if "stop" in request.POST:
        return _go_home(request, assignment.member, saved)
    if assignment.purpose == Purpose.CALIBRATION:
        return _go_to(request, assignment)  # its last page leads to the debrief
    return _go_to_next_round(request, assignment.member, assignment.role, saved)


@require_POST
def skip(request: HttpRequest, assignment_id: str) -> HttpResponse:
    assignment = own_assignment(request, assignment_id)
    stages.skip(assignment=assignment, reason=request.POST.get("reason"))
    if "stop" in request.POST:
        return _go_home(request, assignment.member, _("You skipped the round."))
    return _go_to_next_round(request, assignment.member, assignment.role, _("You skipped the round."))


@require_POST
def draft(request: HttpRequest, assignment_id: str) -> HttpResponse:
    """For static/js/autosave.js."""
    changes = _json_field(request, "changes")
    try:
        assignment = own_assignment(request, assignment_id)
        fields = save_draft(assignment=assignment, stage=request.POST.get("stage"), changes=changes)
    except Refusal as refusal:
        return JsonResponse({"detail": refusal.wording}, status=refusal.status)
    return JsonResponse({"fields": fields})


@require_GET
def my_work(request: HttpRequest, slug: str) -> HttpResponse:
    member = member_of(request, slug)
    page = paginate(request, own_work.rounds_of(member))
    labels = {"today": _("Today"), "week": _("The last 7 days"), "total": _("Since you joined")}
    context = {
        "member": member,
        "progress": [(labels[period], counts) for period, counts in own_work.progress_of(member).items()],
        "page": page,
        "rounds": own_work.round_summaries(list(page)),
    }
    return render(request, "review/my_work.html", context)
