"""Finding the endpoints that a request names, with the settings to call them with."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from evaluation.models import Run
from evaluation.runs.endpoint_changes import CalledModel, change_in_words, judges_of
from evaluation.runs.protocol import SAMPLING, ModelSettings
from evaluation.runs.request import RunRequest
from gateway.endpoints import endpoint_named
from sombench_core.errors import Invalid

MOST_JUDGES = 5


def _settings_of(
    name: str, field: str, followed: Sequence[Mapping[str, Any]], sampling: Mapping[str, Any], warnings: list[str]
) -> ModelSettings:
    endpoint = endpoint_named(name, field)
    earlier = next((each for each in followed if each["name"] == name), None)
    if earlier is None:
        return ModelSettings.of(endpoint, sampling)
    if earlier["requested"] != endpoint.model:
        message = _("The manifest’s “%(name)s” was the model %(then)s, and that endpoint is now %(now)s.")
        raise Invalid({field: message % {"name": name, "then": earlier["requested"], "now": endpoint.model}})
    settings = ModelSettings.of(endpoint, {each: earlier[each] for each in SAMPLING} | dict(sampling))
    if settings.record()["extra_body"] != earlier["extra_body"]:
        warnings.append(_("The extra body of “%(name)s” isn't the one in the manifest.") % {"name": name})
    return settings


def model_for(request: RunRequest, name: str, warnings: list[str]) -> ModelSettings:
    followed = [request.following["model"]] if request.following else []
    settings = _settings_of(name, "models", followed, request.sampling, warnings)
    if request.protocol.repeats > 1 and not (settings.temperature or request.protocol.shuffle):
        warnings.append(
            _("At temperature 0 with no shuffling, the repeats of “%(name)s” will hardly differ.") % {"name": name}
        )
    return settings


def _kept_or_changed(old: ModelSettings, new: ModelSettings, keep: bool, warnings: list[str]) -> ModelSettings:
    if said := change_in_words(old, new):
        text = (
            _("The replies that are kept rest on the old settings, so those are used.")
            if keep
            else _("The new run uses the new settings.")
        )
        warnings.append(f"{said} {text}")
    return old if keep else new


def follow_up_model(model: CalledModel, limit: int | None, keeps_answers: bool, warnings: list[str]) -> ModelSettings:
    """The settings for a new run on this model's answers."""
    old, new = model.settings.with_limit(limit), model.corrected.with_limit(limit)
    return _kept_or_changed(old, new, keeps_answers, warnings)


def _follow_up_judge(source: Run, name: str, *, rejudging: bool, warnings: list[str]) -> ModelSettings:
    """Judging again takes each judge as it is now. A retry of cut-off replies keeps the other answers' marks."""
    now = ModelSettings.of(endpoint_named(name, "judges"), {})
    for judge in judges_of(source):
        if judge.settings.name == name:
            return _kept_or_changed(judge.settings, now, not rejudging and judge.has_replies(), warnings)
    return now


def judges_for(request: RunRequest, open_items: int, warnings: list[str]) -> list[ModelSettings]:
    """A run without open items uses no judge, and records none."""
    followed = request.following["judges"] if request.following else []
    judges = [
        _follow_up_judge(request.source, name, rejudging=not request.sampling, warnings=warnings)
        if request.source
        else _settings_of(name, "judges", followed, {}, warnings)
        for name in request.judges
    ]
    if not open_items:
        return []
    if not judges:
        message = _("%(count)d of the items are open, and need judges. Name two, or ask for the closed items alone.")
        raise Invalid({"judges": message % {"count": open_items}})
    if len(set(request.judges)) < len(judges) or len(judges) > MOST_JUDGES:
        raise Invalid({"judges": _("Name up to %(most)d judges, each once.") % {"most": MOST_JUDGES}})
    if len(judges) == 1:
        warnings.append(
            _("One judge alone scores the open answers. The run is ranked only with others that it judged.")
        )
    elif len({judge.model for judge in judges}) < len(judges):
        warnings.append(_("Two of the judges are the same model, so their agreement will say little."))
    return judges
