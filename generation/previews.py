"""What a planned construction job will ask of its writer, probes and screeners, and about what that costs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from django.utils.translation import gettext as _

from annotation.item_types import JUDGED_TYPES
from annotation.models import ItemRevision
from gateway.models import Endpoint
from gateway.replies import estimate_tokens
from gateway.structured import ATTEMPTS
from generation.plans import MOST_MENDS, MOST_REPLIES, JobPlan
from generation.prompts import is_for_episodes
from generation.screening import costs
from generation.screening.costs import Estimate
from generation.screening.screeners import own_work_warnings
from jobs.enums import Kind
from sombench_core.db import chunks

# Rough sizes in tokens. A model that thinks before it replies uses several times as many.
_SCHEMA_AND_PARADIGM, _STORY_AND_TABLE, _ITEM = 1100, 650, 330
_WRONG_ANSWERS, _QUESTION, _ANSWER, _JUDGE_PROMPT = 1500, 550, 300, 1400
_TURN = 650


def _calls(endpoint: Endpoint, count: int, most: int, sent: int, received: int) -> Estimate:
    """`sent` and `received` are the tokens of one call."""
    return Estimate(count, most, count * (sent + received), endpoint.cost_of(count * sent, count * received))


def _times(one: Estimate, count: int) -> Estimate:
    return Estimate(one.calls * count, one.most_calls * count, one.tokens * count, one.cost and one.cost * count)


class _Shape(NamedTuple):
    """What a unit's cost depends on."""

    types: tuple[str, ...]
    has_story: bool
    is_episode: bool


def _shapes(plan: JobPlan) -> Counter[_Shape]:
    parents = [payload.get("revisions", [])[: payload.get("size")] for _label, payload in plan.units]
    types, storyless = dict[str, str](), set[str]()
    for chunk in chunks(sorted({pk for each in parents for pk in each})):
        revisions = ItemRevision.objects.filter(pk__in=chunk)
        types |= dict(revisions.values_list("pk", "type"))
        storyless.update(revisions.filter(scenario_revision__story="").values_list("pk", flat=True))
    of_episodes = {each.pk for each in plan.prompts if is_for_episodes(each.name)}
    return Counter(
        _Shape(
            tuple(sorted(map(types.__getitem__, each)) or plan.new_types),
            storyless.isdisjoint(each),
            payload["prompt"] in of_episodes,
        )
        for each, (_label, payload) in zip(parents, plan.units, strict=True)
    )


class _UnitCosts:
    def __init__(self, plan: JobPlan) -> None:
        self.plan, self.params = plan, plan.params
        self.writer, self.screeners = plan.job_request.endpoint, plan.job_request.screeners
        self.mends = MOST_MENDS if self.screeners else 0
        self.panel = Endpoint.objects.in_bulk([*self.params.get("probes", []), *self.params.get("judges", [])])

    def writing(self, shape: _Shape) -> Estimate:
        plan, scenario = self.plan, _STORY_AND_TABLE + len(shape.types) * (_TURN if shape.is_episode else _ITEM)
        prompt = next(each for each in plan.prompts if is_for_episodes(each.name) == shape.is_episode)
        sent = estimate_tokens(prompt.text) + _SCHEMA_AND_PARADIGM + (0 if plan.new_types else scenario)
        sent += _WRONG_ANSWERS if plan.kind == Kind.HARDEN else 0
        # A reply may take several calls, since malformed JSON is asked for again.
        most = (self.params.get("rounds", 1) * MOST_REPLIES + self.mends) * ATTEMPTS
        return _calls(self.writer, 1, most, sent, scenario * self.params.get("variants", 1))

    def probing(self, types: Sequence[str]) -> Estimate:
        if self.plan.kind != Kind.HARDEN:
            return Estimate()
        params, is_judged = self.params, types[0] in JUDGED_TYPES
        # The parent, each round's variants, both again on fresh samples, and both without their story.
        answers = ((3 if is_judged else 5) + params["variants"]) * params["samples"]
        most = (5 + params["rounds"] * params["variants"] + self.mends) * params["samples"]
        probes = [_calls(self.panel[pk], answers, most, _QUESTION, _ANSWER) for pk in params["probes"]]
        judges = [_calls(self.panel[pk], answers, most * ATTEMPTS, _JUDGE_PROMPT, _ANSWER) for pk in params["judges"]]
        return sum([*probes, *(judges * len(probes) if is_judged else [])], Estimate())

    def screening(self, shape: _Shape) -> Estimate:
        once = costs.estimate(self.screeners, shape.types, has_story=shape.has_story, is_episode=shape.is_episode)
        return replace(once, most_calls=once.most_calls * (1 + self.mends))


@dataclass(frozen=True)
class Preview:
    """Calls, tokens and cost are for a job in which nothing is sent back, and every hardening takes one round."""

    plan: JobPlan
    total: Estimate
    screening: Estimate

    @classmethod
    def of(cls, plan: JobPlan) -> "Preview":
        unit, rest, screening = _UnitCosts(plan), Estimate(), Estimate()
        for shape, count in _shapes(plan).items():
            rest += _times(unit.writing(shape) + unit.probing(shape.types), count)
            screening += _times(unit.screening(shape), count)
        return cls(plan, rest + screening, screening)

    @property
    def round_tokens(self) -> int:
        """To two figures, since more would claim too much."""
        return int(float(f"{self.total.tokens:.2g}"))

    @property
    def usage(self) -> dict[str, Any]:
        total = self.total
        return {
            "calls": total.calls,
            "most_calls": total.most_calls,
            "screening_calls": self.screening.calls,
            "tokens": total.tokens,
            "cost": None if total.cost is None else float(total.cost),
        }

    @property
    def warnings(self) -> list[str]:
        asked = self.plan.job_request
        warnings = self.plan.warnings + own_work_warnings(asked.screeners, [asked.writer, asked.endpoint.model])
        if asked.token_budget and self.total.tokens > asked.token_budget:
            warnings.append(_("The job is likely to spend its token budget, and pause, before it ends."))
        return warnings
