"""What a participant sees. There is no login and no session: their secret is in their page's address."""

import json
from typing import Any

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_http_methods, require_POST
from django_htmx.http import HttpResponseClientRedirect

from evaluation.enums import CONFIDENCES
from evaluation.models import Participant
from evaluation.studies import joining, sheets
from sombench_core.errors import Conflict, Invalid, Refusal
from sombench_core.ids import random_text
from sombench_core.views import whole_number

_COOKIE_AGE = 180 * 24 * 3600


def _cookie(study_id: str) -> str:
    return f"participant_{study_id}"


@login_not_required
@require_http_methods(["GET", "POST"])
def join_page(request: HttpRequest, link_secret: str) -> HttpResponse:
    link, sent = joining.find_link(link_secret), request.POST
    study, faults = link.study, {}
    earlier = request.COOKIES.get(_cookie(study.pk), "")
    if request.method == "POST":
        try:
            choices = {name: sent.get(name, "") for name in ("population", "attempt")}
            secret = joining.join(link, consent="consent" in sent, **choices)
        except Invalid as invalid:
            faults = invalid.fields
        except Conflict:
            link = joining.find_link(link_secret)
        else:
            response = redirect("take-study", secret)
            secure = settings.SESSION_COOKIE_SECURE
            response.set_cookie(
                _cookie(study.pk),
                secret,
                _COOKIE_AGE,
                path="/join-study/",
                secure=secure,
                httponly=True,
                samesite="Lax",
            )
            return response
    context = {
        "study": {name: getattr(study, name) for name in ("name", "consent", "populations", "simulated")},
        "scenarios": study.design["scenarios_each"],
        "earlier": earlier if joining.holder_of(earlier) else "",
        "why_closed": joining.why_closed(link),
        "attempt": sent.get("attempt") or random_text(40),
        "faults": faults,
    }
    status = 200 if request.method == "GET" else 400 if faults else 409
    return render(request, "evaluation/studies/join.html", context, status=status)


def _posted_step(request: HttpRequest) -> tuple[int | None, int | None]:
    return whole_number(request.POST.get("number")), whole_number(request.POST.get("turn"))


def _onward(request: HttpRequest, address: str) -> HttpResponse:
    return HttpResponseClientRedirect(address) if request.headers.get("HX-Request") else redirect(address)


def _sheet_page(
    request: HttpRequest, secret: str, participant: Participant, typed: dict[str, list[str]], faults: dict[str, str]
) -> HttpResponse:
    shown = sheets.present(participant)
    if faults and (shown.get("number"), shown.get("turn")) != _posted_step(request):
        # The form was an old one, from another tab. Its ticks mustn't land on the questions in hand.
        return _onward(request, reverse("take-study", args=[secret]))
    for item in shown.get("items", ()):
        item["letters"], item["confidence"] = (
            typed.get(f"{name}-{item['id']}", []) for name in ("answer", "confidence")
        )
        item["faults"] = [message for name, message in faults.items() if name.partition(".")[2] == item["id"]]
    context = {
        "shown": shown,
        "ended": sheets.ended_episode(participant, whole_number(request.GET.get("ended"))),
        "secret": secret,
        "address": request.build_absolute_uri(request.path),
        "consent": participant.study.consent,
        "confidences": list(map(str, CONFIDENCES)),
    }
    return render(request, "evaluation/studies/take.html", context, status=400 if faults else 200)


@login_not_required
@require_http_methods(["GET", "POST"])
def take_page(request: HttpRequest, participant_secret: str) -> HttpResponse:
    participant = joining.find_participant(participant_secret)
    if request.method == "GET":
        return _sheet_page(request, participant_secret, participant, sheets.draft_of(participant), {})
    typed: dict[str, Any] = dict(request.POST.lists())
    answers, confidence = (
        {name.removeprefix(prefix): values for name, values in typed.items() if name.startswith(prefix)}
        for prefix in ("answer-", "confidence-")
    )
    levels = {name: whole_number(values[0]) for name, values in confidence.items()}
    number, turn = _posted_step(request)
    try:
        sheets.submit(participant, number=number, turn=turn, answers=answers, confidence=levels)
    except Invalid as invalid:
        return _sheet_page(request, participant_secret, participant, typed, invalid.fields)
    onward = reverse("take-study", args=[participant_secret])
    return _onward(request, f"{onward}?ended={number}" if sheets.ended_episode(participant, number) else onward)


@login_not_required
@require_POST
def draft(request: HttpRequest, participant_secret: str) -> HttpResponse:
    """For static/js/autosave.js."""
    try:
        changes = json.loads(request.POST.get("changes", ""))
    except (ValueError, RecursionError):
        changes = None
    # "3" is the third sheet, and "3.2" its second turn.
    number, _dot, turn = request.POST.get("stage", "").partition(".")
    try:
        participant = joining.find_participant(participant_secret)
        fields = sheets.save_draft(participant, number=whole_number(number), turn=whole_number(turn), changes=changes)
    except Refusal as refusal:
        return JsonResponse({"detail": refusal.wording}, status=refusal.status)
    return JsonResponse({"fields": fields})


@login_not_required
@require_http_methods(["GET", "POST"])
def withdraw_page(request: HttpRequest, participant_secret: str) -> HttpResponse:
    participant = joining.find_participant(participant_secret)
    if request.method == "GET":
        return render(request, "evaluation/studies/withdraw.html", {"secret": participant_secret})
    joining.withdraw(participant)
    # This address has just stopped working, so the language switch needs another.
    return render(request, "evaluation/studies/withdraw.html", {"erased": True, "form_page": reverse("left-study")})


@login_not_required
@require_GET
def withdrawn_page(request: HttpRequest) -> HttpResponse:
    return render(request, "evaluation/studies/withdraw.html", {"erased": True})
