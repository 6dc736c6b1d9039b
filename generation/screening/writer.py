"""Screening as a step of a construction job: findings go back to the writer, and the best reply is kept."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from django.utils import translation

from annotation.content import LETTERS
from annotation.enums import Variant
from annotation.models import Flag, Screening, TaxonomyNode
from gateway.models import Endpoint
from generation import prompts
from generation.plans import MOST_MENDS
from generation.screening.critique import Finding
from generation.screening.material import Material
from generation.screening.screener import ScreeningResult, screen_scenario
from generation.writing.goals import UnitGoal
from generation.writing.parsing import ParsedScenario
from generation.writing.seeds import derive_seed
from generation.writing.writer import CheckedReply, Correction, Exchange, Parsed, Writer, stored_prompt
from jobs.enums import Kind, UnitOutcome
from jobs.errors import UnitFailed
from sombench_core.text import to_json

_Scenario = ParsedScenario[Any]


@dataclass(frozen=True)
class _Screened:
    scenario: _Scenario
    result: ScreeningResult

    def rows(self, revision_ids: Mapping[int, str]) -> tuple[list[Screening], list[Flag]]:
        return self.result.rows(revision_ids)

    def missing_verdicts(self, indexes: Sequence[int]) -> int:
        return len(indexes) * len(self.result.screeners) - sum(each.index in indexes for each in self.result.readings)

    def outcome(self, indexes: Sequence[int]) -> str:
        # A wrong answer that the screeners share is flagged, but holds nothing back: the item may just be hard.
        if any(each.index in indexes for each in self.result.findings):
            return UnitOutcome.FLAGGED
        return UnitOutcome.UNSCREENED if self.missing_verdicts(indexes) else ""

    @property
    def doubts(self) -> tuple[int, int]:
        """Less is better. A screener's silence must not pass for a mended defect."""
        return self.missing_verdicts(range(len(self.scenario.items))), len(self.result.findings)


class ScreenedWriter(Writer):
    """In a job with no screeners it does what any writer does."""

    def __init__(self, goal: UnitGoal) -> None:
        super().__init__(goal)
        ids = self.unit.job.params.get("screeners", [])
        endpoints = Endpoint.objects.in_bulk(ids)
        self.screeners = [endpoints[pk] for pk in ids]
        # The findings on the first version, as a note for whatever takes its place.
        self.sent_back: dict[str, Any] = {}

    def improved(self, parsed: Parsed, exchange: Exchange[Parsed], step: str) -> Parsed:
        # Hardening's reply is a list, of which only the winner is screened.
        if not isinstance(parsed, ParsedScenario):
            return parsed

        def ask_again(turn: int, scenario: _Scenario, request: str) -> CheckedReply[Any]:
            correction = Correction(scenario.written.model_dump_json(), request)
            corrected, faults = self.ask(cast(Exchange[Any], exchange), f"{step}.mend", turn, correction)
            # A right key matters more than an even spread of keys.
            return corrected, [each for each in faults if each.code != "judgment_keys"]

        return cast(Parsed, self.best_screened(parsed, ask_again))

    def best_screened(
        self, scenario: _Scenario, ask_again: Callable[[int, _Scenario, str], CheckedReply[_Scenario]]
    ) -> _Scenario:
        """This scenario, or a correction of it that passed the checks and left fewer doubts.

        `ask_again` gets a turn's number, what to correct and the request. It gives no scenario to end the corrections.
        """
        if not self.screeners:
            return scenario
        best = latest = self._screen(scenario)
        first, request = scenario, self._findings_request(best)
        self.sent_back = {"sent_back": first.notes["findings"]} if best.result.findings else {}
        for turn in range(MOST_MENDS):
            if not best.result.findings:
                break
            self.goal.check()
            try:
                corrected, faults = ask_again(turn, scenario, request)
            except UnitFailed:
                break
            # The same again means that the writer stands by it.
            if corrected is None or corrected.content == latest.scenario.content:
                break
            if faults:
                scenario, request = corrected, self.correction_request(faults)
                continue
            new = self._screen(corrected)
            best = min(best, new, key=lambda each: each.doubts)
            latest = new if new.result.findings else best
            scenario, request = latest.scenario, self._findings_request(latest)
        if best.scenario is not first:
            best.scenario.notes |= self.sent_back
        return best.scenario

    def _paradigm_revisions(self, sources: Sequence[int]) -> list[str | None]:
        planned = self.unit.payload.get("paradigm_revision")
        codes = [parent["paradigm"] for parent in self.parents]
        if len(set(codes)) <= 1:
            return [planned] * len(sources)
        # An imported scenario's items may differ in paradigm, and the unit names only the first one's text.
        nodes = TaxonomyNode.objects.filter(project=self.unit.job.project_id, code__in=filter(None, codes))
        revisions = dict(nodes.values_list("code", "current_id")) | {codes[0]: planned}
        return [revisions.get(codes[at]) for at in sources]

    def _material(self, scenario: _Scenario) -> Material:
        records = [scenario.content | item for item in scenario.items]
        paradigms, job = self._paradigm_revisions(scenario.sources), self.unit.job
        if job.kind not in (Kind.REWRITE, Kind.HARDEN):
            # A repaired control is still meant to lack its paradigm's phenomenon.
            return Material(
                records, paradigms, variant=self.parents[0]["variant"] if self.parents else Variant.ORIGINAL
            )
        variant = Variant.HARDENED if job.kind == Kind.HARDEN else self.unit.payload["kind"]
        change = scenario.notes.get("change") or scenario.notes.get("aim", "")
        return Material(records, paradigms, [self.parents[at] for at in scenario.sources], variant, change)

    def _screen(self, scenario: _Scenario) -> _Screened:
        # With one step and seed for every turn, a question that a correction left alone isn't paid for again.
        material = self._material(scenario)
        prompt_id = self.unit.job.params["episode_screen_prompt" if material.is_episode else "screen_prompt"]
        result = screen_scenario(
            material,
            unit=self.unit,
            screeners=self.screeners,
            prompt=stored_prompt(self.unit.job_id, prompt_id),
            seed=derive_seed(self.seed, "screen"),
            check=self.goal.check,
        )
        scenario.screened = screened = _Screened(scenario, result)
        verdicts = [each.screener for each in result.readings]
        scenario.notes |= {
            "screeners": [each.name for each in self.screeners],
            "no_verdict": [each.name for each in self.screeners if verdicts.count(each) < len(scenario.items)],
            "findings": [_described(each, scenario) | {"screener": each.screener} for each in result.findings],
        }
        return screened

    def _findings_request(self, screened: _Screened) -> str:
        items = screened.scenario.items
        with translation.override(self.locale):
            findings = [
                {"item": each.index + 1}
                | _described(each, screened.scenario)
                | {
                    "kind": str(each.kind.label),
                    "options": dict(zip(LETTERS, items[each.index]["options"], strict=False)),
                }
                for each in screened.result.findings
            ]
        return f"{prompts.shipped(self.prompt.language)['words']['findings']}\n{to_json(findings)}"


def _described(finding: Finding, scenario: _Scenario) -> dict[str, Any]:
    item = scenario.items[finding.index]
    where = {name: item[name] for name in ("turn", "question") if name in item}
    return where | {"kind": finding.kind.value, "quote": finding.quote, "reason": finding.reason}
