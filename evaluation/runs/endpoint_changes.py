"""How an endpoint has changed since a run began, and whether the run has replies from the old settings."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from django.db.models import Q
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from accounts.enums import Action
from accounts.models import AuditEvent
from evaluation.asking.judge_replies import read_marks
from evaluation.models import Run
from evaluation.runs.episodes import replies_given
from evaluation.runs.protocol import SAMPLING, ModelSettings
from gateway.models import Call, Endpoint
from jobs.enums import Cause

_SETTINGS = {
    "model": gettext_lazy("Model"),
    "max_tokens": gettext_lazy("Token limit of a reply"),
    "temperature": gettext_lazy("Temperature"),
    "top_p": gettext_lazy("Top-p"),
    "extra_body": gettext_lazy("Extra request fields"),
}


class CalledModel:
    """The model that answers in a run, or one of its judges. `judge` is then its place among them."""

    def __init__(self, run: Run, stored: dict[str, Any], judge: int | None = None) -> None:
        self.run, self.settings, self.judge = run, ModelSettings(**stored), judge
        self.role = "answer" if judge is None else f"judge{judge + 1}"
        # The step's name changes with each correction, or a unit would get its stored call with the old settings.
        count = run.job.params.get("corrected", {}).get(self.role)
        self.step = f"{self.role}.{count}" if count else self.role

    @cached_property
    def usual(self) -> ModelSettings:
        """Its endpoint's own settings, as they are now."""
        return ModelSettings.of(Endpoint.objects.get(name=self.settings.name), {})

    @cached_property
    def corrected(self) -> ModelSettings:
        """Its settings, with the changes made to the endpoint since the run began. The lead's other choices stay."""
        saves = AuditEvent.objects.filter(action=Action.ENDPOINT_SAVED, target=self.settings.name)
        details = saves.filter(at__gte=self.run.created_at).values_list("detail", flat=True)
        changed = {"model"}.union(*(detail.get("changed", ()) for detail in details))
        return replace(self.settings, **{name: getattr(self.usual, name) for name in _SETTINGS if name in changed})

    def own_sampling(self) -> dict[str, Any]:
        """The settings that the lead gave it, and that no change of its endpoint has replaced since."""
        now = vars(self.corrected)
        return {name: now[name] for name in SAMPLING if now[name] != getattr(self.usual, name)}

    def has_replies(self) -> bool:
        run, own = self.run, Q(step=self.step) | Q(step__startswith=f"{self.step}/")
        calls = Call.objects.filter(own, unit__job=run.job)
        if self.judge is None:
            # An answer that still waits for its judges has a call, and no result yet.
            paid = calls.filter(cause__in=("", Cause.REFUSED))
            reused = map(replies_given, run.job.units.values_list("payload", flat=True))
            return run.results.exists() or paid.exists() or any(reused)
        # A judge's reply that gave no marks, such as one cut off, decided nothing.
        judged = run.results.filter(judgments__isnull=False).values_list("judgments", flat=True)
        if any(each and each[self.judge]["scores"] for each in judged):
            return True
        paid = calls.filter(cause="")
        return any(read_marks(text, reader=run.manifest["reader"]) for text in paid.values_list("text", flat=True))


def model_of(run: Run) -> CalledModel | None:
    """None if its replies were imported."""
    return CalledModel(run, stored) if (stored := run.job.params["model"]) else None


def judges_of(run: Run) -> list[CalledModel]:
    return [CalledModel(run, stored, place) for place, stored in enumerate(run.job.params["judges"])]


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
