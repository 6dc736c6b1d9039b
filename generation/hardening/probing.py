"""Having a panel of models answer an item, and what their answers show."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from annotation.item_types import type_rules
from annotation.lineage import in_changed_situations
from annotation.records import Record
from evaluation.asking.ask import Respondent, Transcript, ask_about
from evaluation.asking.points import CHANGED_SITUATION, POINTS, for_points, shipped_rubric
from evaluation.asking.prompts import Prompt, prompt_for
from gateway.models import Endpoint
from generation.writing.goals import UnitGoal
from generation.writing.placeholders import paradigm_text
from generation.writing.seeds import derive_seed
from jobs.enums import Cause
from jobs.errors import UnitFailed
from sombench_core.ids import owner_of

_WITHOUT_STORY_ACCURACY, _WITHOUT_STORY_BY_LUCK = 0.75, 0.05


@dataclass(frozen=True)
class ProbeResult:
    """The answers, by endpoint name. A failed call is unscored: it is left out of every figure but its own."""

    answers: dict[str, list[Transcript]]

    @property
    def scored(self) -> list[Transcript]:
        return [each for answers in self.answers.values() for each in answers if each.scored]

    def _share(self, counts: Callable[[Transcript], bool]) -> float:
        """The mean over models, so that one whose calls failed weighs no less."""
        shares = [sum(map(counts, answers)) / sum(each.scored for each in answers) for answers in self.answers.values()]
        return round(sum(shares) / len(shares), 6)

    @property
    def error_rate(self) -> float:
        return self._share(lambda each: each.is_wrong)

    @property
    def mistake_rate(self) -> float:
        """Wrong answers alone. Counting garbled or cut-off replies would favour long items, not hard ones."""
        return self._share(lambda each: each.outcome == "wrong")

    def beats_guessing(self, record: Record) -> bool:
        from scipy.special import bdtrc  # slow to import

        chance = type_rules(record["type"]).chance(len(record["options"]))
        count, right = len(self.scored), sum(not each.is_wrong for each in self.scored)
        # The binomial chance of this many right, or more. Rounded, so that exactly 0.05 counts.
        by_luck = round(float(bdtrc(right - 1, count, chance)), 12)
        return 1 - self.error_rate >= _WITHOUT_STORY_ACCURACY and by_luck <= _WITHOUT_STORY_BY_LUCK

    @property
    def same_wrong_answer(self) -> bool:
        """Every model gives one and the same wrong option, every time: more often a bad key than a hard item."""
        first = self.scored[0].answer
        return isinstance(first, list) and all(each.outcome == "wrong" and each.answer == first for each in self.scored)

    @property
    def figures(self) -> dict[str, Any]:
        return {
            "error_rate": self.error_rate,
            "scored": len(self.scored),
            "wrong": sum(each.is_wrong for each in self.scored),
            "unreadable": sum(each.is_wrong and each.outcome != "wrong" for each in self.scored),
            "unscored": sum(len(answers) for answers in self.answers.values()) - len(self.scored),
        }


class Panel:
    def __init__(self, goal: UnitGoal, language: str) -> None:
        params = goal.job.params
        self.goal, self.unit, self.samples = goal, goal.unit, params["samples"]
        endpoints = Endpoint.objects.in_bulk([*params["probes"], *params["judges"]])
        self.probes = [endpoints[pk] for pk in params["probes"]]
        self.judges = [endpoints[pk] for pk in params["judges"]]
        paradigm = paradigm_text(goal.payload["paradigm_revision"])
        self.rubric = paradigm[language]["rubric"] if paradigm else None
        # A job of 0.1.0 asks its judges as it began to, or their stored replies wouldn't be found.
        self.hides_names = "reply_form" in params
        parents = list(map(owner_of, goal.payload["revisions"]))
        if "reply_form" in params and paradigm and in_changed_situations(parents):
            self.rubric = shipped_rubric(CHANGED_SITUATION, language)
        self.served: dict[str, str] = {}

    def _ask(self, record: Record, prompt: Prompt, endpoint: Endpoint, stage: str, sample: int) -> Transcript:
        step, seed = f"{stage}.{endpoint.pk}.{sample}", derive_seed(self.unit.payload["seed"], stage, sample)
        model = Respondent.at(endpoint, step)
        judges = [Respondent.at(judge, f"{step}.judge{number}") for number, judge in enumerate(self.judges, 1)]
        points = record["points"]
        return ask_about(
            record,
            prompt,
            unit=self.unit,
            seed=seed,
            model=model,
            judges=judges,
            rubric=for_points(shipped_rubric(POINTS, record["language"]), len(points)) if points else self.rubric,
            hidden_name=endpoint.model if self.hides_names else None,
        )

    def probe(self, record: Record, stage: str, *, with_story: bool = True) -> ProbeResult:
        """Each `stage` has calls and seeds of its own, so a new stage gives fresh samples."""
        # Step by step, since the writer diagnoses from the reasoning.
        prompt = prompt_for(record, step_by_step=True, with_story=with_story)
        answers = {}
        for endpoint in self.probes:
            self.goal.check()
            own = answers[endpoint.name] = [self._ask(record, prompt, endpoint, stage, n) for n in range(self.samples)]
            if not any(each.scored for each in own):
                raise UnitFailed(Cause.INCOMPLETE, endpoint.name)
            served = (each.reply.served_model for each in own if each.answered)
            self.served[endpoint.name] = next(filter(None, served), "")
        return ProbeResult(answers)

    def without_story(self, record: Record, stage: str) -> ProbeResult | None:
        rules = type_rules(record["type"])
        # With no story, "cannot tell" is the sensible answer to anything.
        applies = record["story"] and not rules.is_judged and record["answer"] != [rules.cannot_tell]
        return self.probe(record, stage, with_story=False) if applies else None

    @property
    def description(self) -> dict[str, Any]:
        return {
            "panel": [{"name": each.name, "model": self.served.get(each.name) or each.model} for each in self.probes],
            "judges": [{"name": each.name, "model": each.model} for each in self.judges],
            "samples": self.samples,
        }
