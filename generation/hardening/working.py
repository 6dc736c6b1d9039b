"""The unit that hardens one item: probe it, have variants written, probe those, and keep the hardest."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from annotation.content import LETTERS
from annotation.enums import FlagKind, FlagSource, Variant
from annotation.flags.raising import new_flag
from annotation.models import Flag, Item
from annotation.records import Record
from generation import prompts
from generation.enums import Fate
from generation.hardening.probing import Panel, ProbeResult
from generation.models import Candidate, Measurement
from generation.parent_items import current_variants
from generation.screening.writer import ScreenedWriter
from generation.writing import placeholders
from generation.writing.admitting import add_to_bank
from generation.writing.checks import reply_faults
from generation.writing.faults import Fault
from generation.writing.goals import UnitGoal
from generation.writing.parsing import ParsedScenario, cast_of, item_values, story_values
from generation.writing.reply_schemas import Hardening, HarderVariant
from generation.writing.seeds import secret_seed
from generation.writing.similarity import normalized
from generation.writing.writer import CheckedReply, Correction, Exchange
from jobs.models import Unit
from sombench_core.ids import new_id, owner_of
from sombench_core.text import to_json

_WRONG_ANSWERS_SHOWN, _REPLY_SHOWN = 12, 800
_Variant = ParsedScenario[HarderVariant]


class _HardeningGoal(UnitGoal):
    def count_made(self) -> int:
        """An item that another job has put to the same panel meanwhile is done too, whatever came of it."""
        [revision_id] = self.payload["revisions"]
        item_id = owner_of(revision_id)
        made = current_variants(Item.objects.filter(pk=item_id)).filter(scenario__variant=Variant.HARDENED)
        if made.exclude(current__in=self.payload.get("replaces", [])).exists():
            return 1
        since = Measurement.objects.filter(
            revision=revision_id, unit__label=item_id, created_at__gt=self.job.created_at
        )
        panels = since.values_list("unit__job__params", flat=True)
        return int(any(set(params["probes"]) == set(self.job.params["probes"]) for params in panels))


def prompt_values(
    payload: dict[str, Any], parent: Record, wrong: list[Any], earlier: list[str], count: int
) -> dict[str, str]:
    return placeholders.for_item(payload, parent) | {
        "wrong_answers": to_json(wrong),
        "earlier": to_json(earlier) if earlier else prompts.shipped(parent["language"])["words"]["none"],
        "count": str(count),
    }


def _wrong_answers(parent: Record, probe: ProbeResult) -> list[dict[str, Any]]:
    """Only answers that could be read: a garbled reply shows no weakness in reasoning."""
    options = dict(zip(LETTERS, parent["options"], strict=False))
    wrong = [each for each in probe.scored if each.outcome == "wrong"]
    return [
        {"reply": each.reply.text[-_REPLY_SHOWN:]}
        | ({"chose": [options[letter] for letter in each.answer]} if isinstance(each.answer, list) else {})
        for each in wrong[:: len(wrong) // _WRONG_ANSWERS_SHOWN + 1]
    ]


def _record(variant: _Variant) -> Record:
    return variant.content | variant.items[0]


def _rank(reply: CheckedReply[list[_Variant]]) -> tuple[int, int]:
    """How many of its variants have no fault, and how many it has in all."""
    variants, faults = reply
    numbers = set(range(1, len(variants or []) + 1))
    return len(numbers - {fault.item for fault in faults}), len(numbers)


class _Probed(NamedTuple):
    variant: _Variant
    candidate: Candidate
    probe: ProbeResult


class _Hardener:
    def __init__(self, unit: Unit) -> None:
        self.unit, self.writer, self.count = unit, ScreenedWriter(_HardeningGoal(unit)), unit.job.params["variants"]
        [self.parent] = self.writer.parents
        self.panel = Panel(self.writer.goal, self.parent["language"])
        self.candidates: list[Candidate] = []

    def parse(self, written: Hardening) -> list[_Variant]:
        labels = {name: self.parent[name] for name in ("language", "perspective", "length")}
        variants = []
        for each in written.variants[: self.count]:
            item = item_values(each.item, self.parent["language"], slot=secret_seed(self.writer.seed, each.story))
            content = story_values(each) | labels | {"items": [item | {"paradigm": self.parent["paradigm"]}]}
            variants.append(
                ParsedScenario(each, content, diagnosis=written.diagnosis, aim=each.aim, cast=cast_of(each))
            )
        return variants

    def check(self, variants: list[_Variant]) -> list[Fault]:
        """Each fault's `item` is the number of its variant."""
        if not variants:
            return [Fault("item_set", str(self.count))]
        found = [
            reply_faults(self.unit.job, each, [self.parent], own=self.own_faults(each), numbered=False, shuffled=True)
            for each in variants
        ]
        return [fault._replace(item=number) for number, faults in enumerate(found, 1) for fault in faults]

    def own_faults(self, variant: _Variant) -> Iterator[Fault]:
        parent, item = self.parent, variant.items[0]
        if item["type"] != parent["type"]:
            yield Fault("item_set", parent["type"])
        elif len(item["options"]) != len(parent["options"]):
            yield Fault("option_count", str(len(parent["options"])))
        new, old = ([each["story"], each["question"], *each["options"]] for each in (_record(variant), parent))
        if sorted(map(normalized, new)) == sorted(map(normalized, old)):
            yield Fault("no_op")

    def keep(self, variant: _Variant, faults: Sequence[Fault], number: int) -> Candidate:
        fate, notes = Fate.REJECTED if faults else Fate.NOT_SELECTED, variant.notes | self.panel.description
        self.candidates.append(self.writer.candidate(fate, variant.content, faults=faults, round=number, **notes))
        return self.candidates[-1]

    def probed(self, variant: _Variant, candidate: Candidate, stage: str) -> _Probed:
        probe = self.panel.probe(_record(variant), stage)
        candidate.notes |= {"probe": probe.figures, "suspected_wrong_key": probe.same_wrong_answer}
        return _Probed(variant, candidate, probe)

    def write_round(self, number: int, values: dict[str, str]) -> list[_Probed]:
        """The round's well-formed variants, probed. All that was written joins `candidates`."""
        self.writer.goal.check()
        # Nothing is admitted yet: the panel has to choose first.
        replies = self.writer.write(
            Hardening, values, parse=self.parse, check=self.check, admit=lambda variants: [], step=f"round{number}"
        )
        # A correction that comes back worse doesn't spoil the good variants of the reply before it.
        variants, all_faults = max(reversed(replies), key=_rank)
        if not variants:
            self.candidates.append(self.writer.candidate(Fate.REJECTED, {}, faults=all_faults, round=number))
            return []
        probed = []
        for index, variant in enumerate(variants, 1):
            faults = [fault._replace(item=0) for fault in all_faults if fault.item == index]
            candidate = self.keep(variant, faults, number)
            if not faults:
                probed.append(self.probed(variant, candidate, f"round{number}.variant{index}"))
        return probed

    def screened(self, winner: _Probed, number: int, values: dict[str, str], to_beat: float) -> _Probed:
        """The winner, or a correction of it that leaves fewer doubts and is still harder than the parent."""
        prompt = prompts.fill(self.writer.prompt.text, values)
        exchange = Exchange(Hardening, prompt, lambda written: self.parse(written)[:1], self.check)
        only_one = prompts.shipped(self.writer.prompt.language)["words"]["one_variant"]
        contenders = [winner]

        def ask_again(turn: int, variant: _Variant, request: str) -> CheckedReply[_Variant]:
            reply = Hardening(diagnosis=variant.notes["diagnosis"], variants=[variant.written]).model_dump_json()
            step = f"round{number}.mend"
            answered = self.writer.ask(exchange, step, turn, Correction(reply, f"{request}\n{only_one}"))
            written, faults = answered
            if not written or any(written[0].content == each.variant.content for each in contenders):
                return None, faults
            [corrected] = written
            candidate = self.keep(corrected, [fault._replace(item=0) for fault in faults], number)
            if faults:
                return corrected, faults
            contenders.append(self.probed(corrected, candidate, f"{step}{turn}"))
            return corrected if contenders[-1].probe.mistake_rate > to_beat else None, []

        best = self.writer.best_screened(winner.variant, ask_again)
        for each in contenders:
            each.candidate.notes |= each.variant.notes
        return next(each for each in contenders if each.variant is best)

    def wrong_key_flags(self, revision_id: str, record: Record, *probes: ProbeResult) -> list[Flag]:
        suspect = next((probe for probe in probes if probe.same_wrong_answer), None)
        if not suspect:
            return []
        chosen = " / ".join(record["options"][LETTERS.index(letter)] for letter in suspect.scored[0].answer or ())
        words = prompts.shipped(record["language"])["words"]
        reason = words["same_wrong_answer"].format(names=words["separator"].join(suspect.answers))
        return [new_flag(revision_id, FlagKind.SUSPECTED_WRONG_KEY, FlagSource.MODEL, quote=chosen, reason=reason)]

    def measurement(
        self, revision_id: str, probes: Sequence[ProbeResult], without_story: ProbeResult | None, **figures: Any
    ) -> Measurement:
        figures = {"first": probes[0].figures, "without_story": without_story and without_story.figures, **figures}
        return Measurement(
            id=new_id("me"),
            unit_id=self.unit.pk,
            revision_id=revision_id,
            figures=self.panel.description | figures,
            suspected_wrong_key=any(probe.same_wrong_answer for probe in probes),
            solved_without_story=bool(without_story and without_story.beats_guessing(self.parent)),
        )

    def run(self) -> None:
        first = self.panel.probe(self.parent, "parent")
        without_story = self.panel.without_story(self.parent, "parent.blind")
        of_parent = self.measurement(self.writer.parent_ids[0], [first], without_story)
        flags = self.wrong_key_flags(of_parent.revision_id, self.parent, first)
        if not (wrong := _wrong_answers(self.parent, first)):
            outcome = "unreadable" if first.error_rate else "no_failure"
        elif first.mistake_rate == 1:
            outcome = "always_wrong"
        elif not (winner := self.hardest(wrong, first.mistake_rate)):
            outcome = "not_harder" if any(each.fate == Fate.NOT_SELECTED for each in self.candidates) else "rejected"
        elif faults := self.admit(winner, of_parent):
            winner.candidate.fate, winner.candidate.faults = Fate.REJECTED, [fault._asdict() for fault in faults]
            outcome = "rejected"
        else:
            return
        self.writer.finish_without_items(outcome, self.candidates, [of_parent], flags=flags)

    def hardest(self, wrong: list[Any], to_beat: float) -> _Probed | None:
        for number in range(1, self.unit.job.params["rounds"] + 1):
            earlier = [each.notes["aim"] for each in self.candidates if each.fate == Fate.NOT_SELECTED]
            values = prompt_values(self.unit.payload, self.parent, wrong, earlier, self.count)
            if harder := [each for each in self.write_round(number, values) if each.probe.mistake_rate > to_beat]:
                # A wrong key looks hardest of all, so a suspect wins only if nothing else beats the parent.
                winner = max(harder, key=lambda each: (not each.probe.same_wrong_answer, each.probe.mistake_rate))
                return self.screened(winner, number, values, to_beat)
        return None

    def admit(self, winner: _Probed, of_parent: Measurement) -> list[Fault]:
        # The winner was picked for its errors, and the parent for having some: both first figures are biased.
        record = _record(winner.variant)
        fresh = self.panel.probe(record, "fresh.variant")
        parent_fresh = self.panel.probe(self.parent, "fresh.parent")
        without_story = self.panel.without_story(record, "variant.blind")
        gain = {
            "fresh": fresh.figures,
            "parent_fresh": parent_fresh.figures,
            "gain": round(fresh.error_rate - parent_fresh.error_rate, 6),
        }
        winner.candidate.fate = Fate.ACCEPTED

        def other_tables(items: list[Item]) -> list[Sequence[Any]]:
            of_winner = self.measurement(items[0].current_id, [winner.probe, fresh], without_story, **gain)
            return [[each for each in self.candidates if each is not winner.candidate], [of_parent, of_winner]]

        return add_to_bank(
            self.writer,
            winner.variant,
            winner.candidate,
            outcome="hardened" if fresh.error_rate > parent_fresh.error_rate else "unconfirmed",
            variant=Variant.HARDENED,
            other_tables=other_tables,
            other_flags=lambda items: self.wrong_key_flags(items[0].current_id, record, winner.probe, fresh),
        )


def harden_item(unit: Unit) -> None:
    _Hardener(unit).run()
