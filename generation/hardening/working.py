"""The unit that hardens one item: probe it, have variants written, probe those, and keep the hardest."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from annotation.content import LETTERS
from annotation.enums import Variant
from annotation.models import Item
from annotation.records import Record
from generation import prompts
from generation.enums import Fate
from generation.hardening.probing import Panel, ProbeResult
from generation.models import Candidate, Measurement
from generation.parent_items import current_variants
from generation.writing import placeholders
from generation.writing.admitting import add_to_bank
from generation.writing.checks import reply_faults
from generation.writing.faults import Fault
from generation.writing.goals import UnitGoal
from generation.writing.parsing import ParsedScenario, cast_of, item_values, story_values
from generation.writing.reply_schemas import Hardening, HarderVariant
from generation.writing.seeds import secret_seed
from generation.writing.similarity import normalized
from generation.writing.writer import CheckedReply, Writer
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
        self.unit, self.writer, self.count = unit, Writer(_HardeningGoal(unit)), unit.job.params["variants"]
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

    def write_round(self, number: int, wrong: list[Any]) -> list[_Probed]:
        """The round's well-formed variants, probed. All that was written joins `candidates`."""
        earlier = [each.notes["aim"] for each in self.candidates if each.fate == Fate.NOT_SELECTED]
        values = prompt_values(self.unit.payload, self.parent, wrong, earlier, self.count)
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
            fate, notes = Fate.REJECTED if faults else Fate.NOT_SELECTED, variant.notes | self.panel.description
            candidate = self.writer.candidate(fate, variant.content, faults=faults, round=number, **notes)
            self.candidates.append(candidate)
            if not faults:
                probe = self.panel.probe(_record(variant), f"round{number}.variant{index}")
                candidate.notes |= {"probe": probe.figures, "suspected_wrong_key": probe.same_wrong_answer}
                probed.append(_Probed(variant, candidate, probe))
        return probed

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
        wrong = _wrong_answers(self.parent, first)
        if not wrong:
            return self.writer.finish_without_items("unreadable" if first.error_rate else "no_failure", [of_parent])
        if first.mistake_rate == 1:
            return self.writer.finish_without_items("always_wrong", [of_parent])
        for number in range(1, self.unit.job.params["rounds"] + 1):
            harder = [each for each in self.write_round(number, wrong) if each.probe.mistake_rate > first.mistake_rate]
            if harder:
                # A wrong key looks hardest of all, so a suspect wins only if nothing else beats the parent.
                winner = max(harder, key=lambda each: (not each.probe.same_wrong_answer, each.probe.mistake_rate))
                return self.admit(winner, of_parent)
        well_formed = any(each.fate == Fate.NOT_SELECTED for each in self.candidates)
        self.writer.finish_without_items("not_harder" if well_formed else "rejected", self.candidates, [of_parent])

    def admit(self, winner: _Probed, of_parent: Measurement) -> None:
        # The winner was picked for its errors, and the parent for having some: both first figures are biased.
        fresh = self.panel.probe(_record(winner.variant), "fresh.variant")
        parent_fresh = self.panel.probe(self.parent, "fresh.parent")
        without_story = self.panel.without_story(_record(winner.variant), "variant.blind")
        gain = {
            "fresh": fresh.figures,
            "parent_fresh": parent_fresh.figures,
            "gain": round(fresh.error_rate - parent_fresh.error_rate, 6),
        }
        winner.candidate.fate = Fate.ACCEPTED

        def other_tables(items: list[Item]) -> list[Sequence[Any]]:
            of_winner = self.measurement(items[0].current_id, [winner.probe, fresh], without_story, **gain)
            return [[each for each in self.candidates if each is not winner.candidate], [of_parent, of_winner]]

        add_to_bank(
            self.writer,
            winner.variant,
            winner.candidate,
            outcome="hardened" if fresh.error_rate > parent_fresh.error_rate else "unconfirmed",
            variant=Variant.HARDENED,
            other_tables=other_tables,
        )


def harden_item(unit: Unit) -> None:
    _Hardener(unit).run()
