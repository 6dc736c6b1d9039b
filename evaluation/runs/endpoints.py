"""Finding the endpoints that an order names, with the settings to call them with."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils.translation import gettext as _

from evaluation.models import Run
from evaluation.runs.changes import as_corrected, change_in_words, has_marks
from evaluation.runs.protocol import SAMPLING, Caller
from evaluation.runs.request import RunRequest
from gateway.endpoints import endpoint_named
from sombench_core.errors import Invalid

MOST_JUDGES = 5


def _caller(
    name: str, field: str, followed: Sequence[Mapping[str, Any]], sampling: Mapping[str, Any], warnings: list[str]
) -> Caller:
    endpoint = endpoint_named(name, field)
    earlier = next((each for each in followed if each["name"] == name), None)
    if earlier is None:
        return Caller.of(endpoint, sampling)
    if earlier["requested"] != endpoint.model:
        message = _("The manifest’s “%(name)s” was the model %(then)s, and that endpoint is now %(now)s.")
        raise Invalid({field: message % {"name": name, "then": earlier["requested"], "now": endpoint.model}})
    caller = Caller.of(endpoint, {each: earlier[each] for each in SAMPLING} | dict(sampling))
    if caller.record()["extra_body"] != earlier["extra_body"]:
        warnings.append(_("The extra body of “%(name)s” isn't the one in the manifest.") % {"name": name})
    return caller


def model_for(order: RunRequest, name: str, warnings: list[str]) -> Caller:
    caller = _caller(name, "models", [order.following["model"]] if order.following else [], order.sampling, warnings)
    if order.protocol.repeats > 1 and not (caller.temperature or order.protocol.shuffle):
        warnings.append(
            _("At temperature 0 with no shuffling, the repeats of “%(name)s” will hardly differ.") % {"name": name}
        )
    return caller


def _kept_or_changed(old: Caller, new: Caller, keep: bool, warnings: list[str]) -> Caller:
    if said := change_in_words(old, new):
        text = (
            _("The replies that are kept rest on the old settings, so those are used.")
            if keep
            else _("The new run uses the new settings.")
        )
        warnings.append(f"{said} {text}")
    return old if keep else new


def model_after(source: Run, limit: int | None, *, keeps_answers: bool, warnings: list[str]) -> Caller | None:
    """For a new run on `source`'s answers. None if they were imported."""
    if not source.job.params["model"]:
        return None
    old = Caller(**source.job.params["model"])
    return _kept_or_changed(old.with_limit(limit), as_corrected(old, source).with_limit(limit), keeps_answers, warnings)


def _judge_after(source: Run, name: str, *, rejudging: bool, warnings: list[str]) -> Caller:
    """Judging again takes each judge as it is now. A retry of cut-off replies keeps the other answers' marks."""
    now = Caller.of(endpoint_named(name, "judges"), {})
    for place, stored in enumerate(source.job.params["judges"]):
        if stored["name"] == name:
            return _kept_or_changed(Caller(**stored), now, not rejudging and has_marks(source, place), warnings)
    return now


def judges_for(order: RunRequest, open_items: int, warnings: list[str]) -> list[Caller]:
    """None are used, or recorded, for a run without open items."""
    followed = order.following["judges"] if order.following else []
    judges = [
        _judge_after(order.source, name, rejudging=not order.sampling, warnings=warnings)
        if order.source
        else _caller(name, "judges", followed, {}, warnings)
        for name in order.judges
    ]
    if not open_items:
        return []
    if not judges:
        message = _("%(count)d of the items are open, and need judges. Name two, or ask for the closed items alone.")
        raise Invalid({"judges": message % {"count": open_items}})
    if len(set(order.judges)) < len(judges) or len(judges) > MOST_JUDGES:
        raise Invalid({"judges": _("Name up to %(most)d judges, each once.") % {"most": MOST_JUDGES}})
    if len(judges) == 1:
        warnings.append(
            _("One judge alone scores the open answers. The run is ranked only with others that it judged.")
        )
    elif len({judge.model for judge in judges}) < len(judges):
        warnings.append(_("Two of the judges are the same model, so their agreement will say little."))
    return judges
