"""Screening one scenario: each screener solves its items, and then criticises them with the keys in view."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from annotation.content import LETTERS
from annotation.enums import FlagKind, FlagSource
from annotation.flags.raising import new_flag
from annotation.item_types import type_rules
from annotation.models import Flag, Screening
from annotation.turns import MOST_TURNS
from gateway.models import Endpoint
from generation.models import PromptVersion
from generation.prompts import shipped_screening
from generation.screening.critique import ITEMS_IN_A_CRITIQUE, Finding, criticise
from generation.screening.material import Material
from generation.screening.solving import BLIND, Answers, solve_all
from generation.writing.seeds import derive_seed
from jobs.errors import UnitFailed
from jobs.models import Unit
from sombench_core.ids import new_id


@dataclass(frozen=True)
class Reading:
    """What one screener made of one item. No findings means that it found the item sound."""

    index: int
    screener: Endpoint
    model: str
    answers: Answers
    findings: list[Finding]


@dataclass
class ScreeningResult:
    material: Material
    screeners: Sequence[Endpoint]
    job_id: str
    readings: list[Reading] = field(default_factory=list)
    # Why some readings are missing. An item without one is not screened, which is not the same as sound.
    failures: list[UnitFailed] = field(default_factory=list)

    @property
    def findings(self) -> list[Finding]:
        """The defects that a screener named and quoted. A wrong answer is none."""
        return sorted((each for reading in self.readings for each in reading.findings), key=lambda each: each.index)

    def rows(
        self, revision_ids: Mapping[int, str], *, earlier_answers: Mapping[tuple[int, str], Answers] | None = None
    ) -> tuple[list[Screening], list[Flag]]:
        """Not yet stored. `revision_ids` is by index; an item that it lacks gets no rows.

        `earlier_answers`, by index and name, are those of the panel's screeners that had read an item already.
        """
        screenings, flags = [], []
        for index, revision_id in revision_ids.items():
            readings = [each for each in self.readings if each.index == index]
            for reading in readings:
                screening = Screening(
                    id=new_id("sg"),
                    revision_id=revision_id,
                    screener=reading.screener.name,
                    model=reading.model[:200],
                    job_id=self.job_id,
                    answers=reading.answers,
                )
                screenings.append(screening)
                flags += [
                    new_flag(
                        revision_id,
                        each.kind,
                        FlagSource.MODEL,
                        quote=each.quote,
                        reason=each.reason,
                        screening=screening,
                    )
                    for each in reading.findings
                ]
            answers = {name: each for (at, name), each in (earlier_answers or {}).items() if at == index}
            answers |= {each.screener.name: each.answers for each in readings}
            flags += self._panel_flags(index, revision_id, answers)
        return screenings, flags

    def _panel_flags(self, index: int, revision_id: str, answers: Mapping[str, Answers]) -> list[Flag]:
        """A flag if there are two screeners or more, and all gave the same wrong blind answer. `answers` is by name."""
        record, names = self.material.records[index], [each.name for each in self.screeners]
        first, *others = (answers.get(name, {}).get(BLIND) for name in names)
        if not others or not isinstance(first, list) or any(each != first for each in others):
            return []
        if type_rules(record["type"]).matches(first, record["answer"]):
            return []
        quote = " / ".join(record["options"][LETTERS.index(letter)] for letter in first)
        reason = shipped_screening(record["language"])["words"]["same_wrong_answer"].format(names=", ".join(names))
        return [new_flag(revision_id, FlagKind.SUSPECTED_WRONG_KEY, FlagSource.MODEL, quote=quote, reason=reason)]


def critique_groups(indexes: Sequence[int], *, is_episode: bool = False) -> Iterator[Sequence[int]]:
    size = MOST_TURNS if is_episode else ITEMS_IN_A_CRITIQUE
    return (indexes[at : at + size] for at in range(0, len(indexes), size))


def screen_scenario(
    material: Material,
    *,
    unit: Unit,
    screeners: Sequence[Endpoint],
    prompt: PromptVersion,
    seed: int,
    step: str = "screen",
    chosen: Mapping[Endpoint, Sequence[int]] | None = None,
    check: Callable[[], object] = lambda: None,
) -> ScreeningResult:
    """Call it outside any transaction. It stores only calls, and under the same `step` asks nothing twice.

    `chosen` says which screeners read which indexes, by default all of both; other items are context. `check` runs
    between calls, and may raise. So may a call, with PauseJob or Stopped; any other failure is in the result.
    """
    result = ScreeningResult(material, screeners, unit.job_id)
    for screener, indexes in (chosen or dict.fromkeys(screeners, range(len(material.records)))).items():
        for group in critique_groups(indexes, is_episode=material.is_episode):
            try:
                answers = solve_all(material, group, unit=unit, screener=screener, step=step, seed=seed, check=check)
            except UnitFailed as failure:
                result.failures.append(failure)
                continue
            check()
            verdicts = criticise(
                material,
                answers,
                unit=unit,
                screener=screener,
                prompt=prompt,
                step=f"{step}.critique",
                seed=derive_seed(seed, "critique"),
            )
            model = verdicts.served_model or screener.model
            result.readings += [
                Reading(index, screener, model, answers[index], findings)
                for index, findings in sorted(verdicts.findings.items())
            ]
            result.failures += [verdicts.failure] if verdicts.failure else []
    return result
