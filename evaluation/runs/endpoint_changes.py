"""How an endpoint has changed since a run began, and whether the run has replies from the old settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.enums import Action
from accounts.models import AuditEvent
from evaluation.asking.judge_replies import read_marks
from evaluation.models import Run
from evaluation.runs.protocol import SAMPLING, ModelSettings
from gateway.models import Call, Endpoint
from jobs.enums import Cause

ANSWER = "answer"
_SETTINGS = {
    "model": gettext_lazy("Model"),
    "max_tokens": gettext_lazy("Token limit of a reply"),
    "temperature": gettext_lazy("Temperature"),
    "top_p": gettext_lazy("Top-p"),
    "extra_body": gettext_lazy("Extra request fields"),
}


def judge_role(place: int) -> str:
    return f"judge{place + 1}"


def step_of(params: Mapping[str, Any], role: str) -> str:
    """The step's name. It changes with each correction, or a unit would get its stored call with the old settings."""
    count = params.get("corrected", {}).get(role)
    return f"{role}.{count}" if count else role


def as_corrected(settings: ModelSettings, run: Run) -> ModelSettings:
    """These settings, with the changes made to the endpoint since the run began. The lead's other choices stay."""
    saves = AuditEvent.objects.filter(action=Action.ENDPOINT_SAVED, target=settings.name, at__gte=run.created_at)
    changed = {"model"}.union(*(detail.get("changed", ()) for detail in saves.values_list("detail", flat=True)))
    now = ModelSettings.of(Endpoint.objects.get(name=settings.name), {})
    return replace(settings, **{name: getattr(now, name) for name in _SETTINGS if name in changed})


def own_sampling(run: Run) -> dict[str, Any]:
    """The settings that the lead gave the run's model, and that no change of its endpoint has replaced since."""
    if not run.job.params["model"]:
        return {}
    settings = as_corrected(ModelSettings(**run.job.params["model"]), run)
    usual = ModelSettings.of(Endpoint.objects.get(name=settings.name), {})
    return {name: getattr(settings, name) for name in SAMPLING if getattr(settings, name) != getattr(usual, name)}


def changed_settings(old: ModelSettings, new: ModelSettings) -> list[str]:
    return [name for name in _SETTINGS if getattr(old, name) != getattr(new, name)]


def change_in_words(old: ModelSettings, new: ModelSettings) -> str:
    """Empty if there is none. An extra body is only named, since it may hold a secret."""
    parts = []
    for name in changed_settings(old, new):
        before, after = ("—" if value is None else value for value in (getattr(old, name), getattr(new, name)))
        parts.append(str(_SETTINGS[name]) if name == "extra_body" else f"{_SETTINGS[name]}: {before} → {after}")
    text = _("The endpoint “%(name)s” has changed (%(changes)s).")
    return text % {"name": old.name, "changes": "; ".join(parts)} if parts else ""


def has_answers(run: Run) -> bool:
    """An answer that still waits for its judges has a call, and no result yet."""
    job = run.job
    paid = Call.objects.filter(unit__job=job, step=step_of(job.params, ANSWER), cause__in=("", Cause.REFUSED))
    reused = (payload["reply"] for payload in job.units.values_list("payload", flat=True))
    return run.results.exists() or paid.exists() or any(reused)


def has_marks(run: Run, judge: int) -> bool:
    """`judge` is its place among the run's. A reply that gave no marks, such as one cut off, decided nothing."""
    judged = run.results.filter(judgments__isnull=False).values_list("judgments", flat=True)
    if any(each and each[judge]["scores"] for each in judged):
        return True
    step = step_of(run.job.params, judge_role(judge))
    calls = Call.objects.filter(Q(step=step) | Q(step__startswith=f"{step}/"), unit__job=run.job, cause="")
    return any(read_marks(text, reader=run.manifest["reader"]) for text in calls.values_list("text", flat=True))
