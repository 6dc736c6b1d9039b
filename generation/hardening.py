"""Failure-driven hardening: a plan over items, and the unit that hardens one."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from annotation.content import LETTERS
from annotation.enums import ItemType, Status, Variant
from annotation.filters import ItemFilter
from annotation.lineage import stale
from annotation.models import Item
from annotation.records import Record
from gateway.endpoints import endpoint_named
from generation import prompts
from generation.checks import item_faults, story_faults
from generation.converting import item_values, story_values, with_story_for_writer
from generation.faults import Fault
from generation.models import Candidate, Fate, Measurement
from generation.parents import checked_limit, chosen_items, paradigm_revision_of, unverified_warning
from generation.plans import JobPlan, JobRequest, coming
from generation.probing import Panel, Probe
from generation.reply_schemas import Hardening, HarderVariant
from generation.rewrite_checks import band_near
from generation.similarity import bare
from generation.variety import derive, derive_secretly
from generation.writing import MOST_CALLS, Writer, WriterReply, paradigm_text, records_of
from jobs.models import Unit
from sombench_core.errors import Invalid
from sombench_core.ids import new_id
from sombench_core.text import to_json

MOST = {"samples": 20, "variants": 8, "rounds": 5}
_WRONG_ANSWERS_SHOWN, _REPLY_SHOWN = 12, 800


def plan_hardening(
    order: JobRequest,
    *,
    probe: Sequence[str],
    wanted: ItemFilter,
    judge: Sequence[str] = (),
    samples: int = 4,
    variants: int = 3,
    rounds: int = 2,
    limit: int | None = None,
) -> JobPlan:
    project, writer = order.project, order.endpoint
    probes = [endpoint_named(name, field="probe") for name in dict.fromkeys(probe)]
    judges = [endpoint_named(name, field="judge") for name in dict.fromkeys(judge)]
    if not probes:
        raise Invalid({"probe": _("Choose at least one probe model.")})
    sizes = {"samples": samples, "variants": variants, "rounds": rounds}
    for name, value in sizes.items():
        if not 1 <= value <= MOST[name]:
            raise Invalid({name: _("Give a whole number from 1 to %(max)d.") % {"max": MOST[name]}})
    made = project.items.filter(scenario__variant=Variant.HARDENED, parent__isnull=False).exclude(
        status=Status.DISCARDED
    )
    current = made.exclude(pk__in=stale(made).values("pk")).values("parent__item")
    found = chosen_items(order, wanted).exclude(current__scenario_revision__story="").exclude(pk__in=current)
    found = found.exclude(current__in=[each["revisions"][0] for each in coming(project, "harden")])
    unjudged = 0 if judges else found.filter(current__type=ItemType.OPEN).count()
    found = found if judges else found.exclude(current__type=ItemType.OPEN)
    untried_first = found.order_by(Exists(Measurement.objects.filter(revision=OuterRef("current"))), "position")
    items: list[Item] = list(untried_first.select_related("current__paradigm")[: checked_limit(limit)])
    prompt = prompts.versions_of(project, "harden")[0]
    payloads: list[dict[str, Any]] = [
        {
            "scenario_revision": item.current.scenario_revision_id,
            "revisions": [item.current_id],
            "prompt": prompt.pk,
            "paradigm_revision": paradigm_revision_of(item),
            "seed": derive(order.seed, number),
        }
        for number, item in enumerate(items)
    ]
    warnings = unverified_warning(sum(item.status != Status.VERIFIED for item in items))
    if unjudged:
        warnings.append(_("Open items left out, because no judge is chosen: %(count)d.") % {"count": unjudged})
    # The parent, each round's variants, both again on fresh samples, and both without their story.
    answers = (5 + rounds * variants) * len(probes) * samples
    open_items = sum(item.current.type == ItemType.OPEN for item in items)

    def sample() -> tuple[str, list[str]]:
        revision_ids = payloads[0]["revisions"]
        [parent] = records_of(revision_ids)
        return prompt_for(prompt.text, payloads[0], parent, ["…"], [], variants), revision_ids

    return JobPlan(
        order=order,
        kind="harden",
        handler=f"{__name__}.harden_item",
        prompts=[prompt],
        sample=sample,
        warnings=warnings,
        units=[(item.pk, payload) for item, payload in zip(items, payloads, strict=True)],
        items=len(items),
        most_calls=len(items) * (answers + rounds * MOST_CALLS) + open_items * answers * len(judges) * 3,
        width=sum(each.concurrency for each in {writer, *probes}),
        params={"probes": [each.pk for each in probes], "judges": [each.pk for each in judges], **sizes},
    )


def prompt_for(
    text: str, payload: dict[str, Any], parent: Record, wrong: list[Any], earlier: list[str], count: int
) -> str:
    language = parent["language"]
    values = {
        "paradigm": prompts.paradigm_brief(paradigm_text(payload["paradigm_revision"]), language),
        "original": to_json(with_story_for_writer(parent)),
        "wrong_answers": to_json(wrong),
        "earlier": to_json(earlier) if earlier else prompts.shipped(language)["words"]["none"],
        "count": str(count),
    }
    return prompts.fill(text, values)


def _wrong_answers(parent: Record, probe: Probe) -> list[dict[str, Any]]:
    """Only answers that could be read: a garbled reply shows no weakness in reasoning."""
    options = dict(zip(LETTERS, parent["options"], strict=False))
    wrong = [each for each in probe.scored if each.outcome == "wrong"]
    return [
        {"reply": each.reply.text[-_REPLY_SHOWN:]}
        | ({"chose": [options[letter] for letter in each.answer]} if isinstance(each.answer, list) else {})
        for each in wrong[:: len(wrong) // _WRONG_ANSWERS_SHOWN + 1]
    ]


class _Hardener:
    def __init__(self, unit: Unit) -> None:
        self.unit, self.writer, self.params = unit, Writer(unit), unit.job.params
        [self.parent] = records_of(unit.payload["revisions"])
        self.language = self.parent["language"]
        paradigm = paradigm_text(unit.payload["paradigm_revision"])
        rubric = paradigm[self.language]["rubric"] if paradigm else None
        self.panel = Panel(unit, rubric, before_paying=self.writer.need.check)
        self.candidates: list[Candidate] = []

    def content(self, variant: HarderVariant) -> dict[str, Any]:
        item = item_values(variant.item, self.language, slot=derive_secretly(self.writer.seed, variant.story))
        labels = {name: self.parent[name] for name in ("language", "perspective", "length")}
        return story_values(variant, **labels) | {"items": [item | {"paradigm": self.parent["paradigm"]}]}

    def faults(self, written: Hardening) -> list[Fault]:
        """Each fault's `item` is the number of its variant."""
        parent = self.parent
        found = [] if written.variants else [Fault("item_set", str(self.params["variants"]))]
        for number, variant in enumerate(written.variants[: self.params["variants"]], 1):
            [item] = self.content(variant)["items"]
            faults = [
                *story_faults(
                    variant, language=self.language, perspective=parent["perspective"], band=band_near(parent)
                ),
                *item_faults(item, story=variant.story, language=self.language, number=number),
            ]
            if item["type"] != parent["type"]:
                faults.append(Fault("item_set", parent["type"]))
            elif len(item["options"]) != len(parent["options"]):
                faults.append(Fault("option_count", str(len(parent["options"]))))
            elif item["type"] == ItemType.MULTI and not 2 <= len(item["answer"]) < len(item["options"]):
                faults.append(Fault("multi_key"))
            texts = [
                sorted(map(bare, (story, each["question"], *each["options"])))
                for story, each in ((variant.story, item), (parent["story"], parent))
            ]
            if texts[0] == texts[1]:
                faults.append(Fault("no_op"))
            if self.writer.copies_another_family(variant.story, parent):
                faults.append(Fault("duplicate"))
            found += [fault._replace(item=number) for fault in faults]
        return found

    def worth(self, draft: WriterReply[Hardening]) -> tuple[int, int]:
        written = min(len(draft.written.variants), self.params["variants"]) if draft.written else 0
        return len(set(range(1, written + 1)) - {fault.item for fault in draft.faults}), written

    def write_round(self, number: int, wrong: list[Any]) -> list[tuple[Candidate, Probe]]:
        """The round's well-formed variants, probed. All that was written joins `candidates`."""
        earlier = [each.notes["aim"] for each in self.candidates if each.fate == Fate.NOT_SELECTED]
        prompt = prompt_for(
            self.writer.prompt.text, self.unit.payload, self.parent, wrong, earlier, self.params["variants"]
        )
        drafts = []
        self.writer.need.check()
        for draft in self.writer.drafts(Hardening, prompt, self.faults, step=f"round{number}"):
            drafts.append(draft)
            if not draft.faults:
                break
        # A repair that comes back worse doesn't spoil the good variants of the reply before it.
        draft = max(reversed(drafts), key=self.worth)
        if not draft.written or not draft.written.variants:
            self.candidates.append(self.writer.candidate(Fate.REJECTED, {}, faults=draft.faults, round=number))
            return []
        probed = []
        for index, variant in enumerate(draft.written.variants[: self.params["variants"]], 1):
            faults = [fault._replace(item=0) for fault in draft.faults if fault.item == index]
            candidate = self.writer.candidate(
                Fate.REJECTED if faults else Fate.NOT_SELECTED,
                self.content(variant),
                faults=faults,
                round=number,
                diagnosis=draft.written.diagnosis,
                aim=variant.aim,
                cast=[person.model_dump() for person in variant.cast],
                **self.panel.description,
            )
            self.candidates.append(candidate)
            if not faults:
                probe = self.panel.probe(_record(candidate), f"round{number}.variant{index}")
                candidate.notes |= {"probe": probe.figures, "suspected_wrong_key": probe.same_wrong_answer}
                probed.append((candidate, probe))
        return probed

    def measurement(
        self, revision_id: str, probes: Sequence[Probe], blind: Probe | None, **figures: Any
    ) -> Measurement:
        return Measurement(
            id=new_id("me"),
            unit_id=self.unit.pk,
            revision_id=revision_id,
            figures={
                **self.panel.description,
                "first": probes[0].figures,
                "without_story": blind and blind.figures,
                **figures,
            },
            suspected_wrong_key=any(probe.same_wrong_answer for probe in probes),
            solved_without_story=bool(blind and blind.beats_guessing(self.parent)),
        )

    def run(self) -> None:
        first = self.panel.probe(self.parent, "parent")
        blind = self.panel.without_story(self.parent, "parent.blind")
        of_parent = self.measurement(self.unit.payload["revisions"][0], [first], blind)
        wrong = _wrong_answers(self.parent, first)
        if not wrong:
            return self.writer.conclude("unreadable" if first.error_rate else "no_failure", [of_parent])
        if first.mistake_rate == 1:
            return self.writer.conclude("always_wrong", [of_parent])
        for number in range(1, self.params["rounds"] + 1):
            harder = [pair for pair in self.write_round(number, wrong) if pair[1].mistake_rate > first.mistake_rate]
            if harder:
                # A wrong key looks hardest of all, so a suspect wins only if nothing else beats the parent.
                return self.select(
                    *max(harder, key=lambda pair: (not pair[1].same_wrong_answer, pair[1].mistake_rate)), of_parent
                )
        well_formed = any(each.fate == Fate.NOT_SELECTED for each in self.candidates)
        self.writer.conclude("not_harder" if well_formed else "rejected", self.candidates, [of_parent])

    def select(self, winner: Candidate, selection: Probe, of_parent: Measurement) -> None:
        # The winner was picked for its errors, and the parent for having some: both first figures are biased.
        fresh = self.panel.probe(_record(winner), "fresh.variant")
        parent_fresh = self.panel.probe(self.parent, "fresh.parent")
        blind = self.panel.without_story(_record(winner), "variant.blind")
        gain = {
            "fresh": fresh.figures,
            "parent_fresh": parent_fresh.figures,
            "gain": round(fresh.error_rate - parent_fresh.error_rate, 6),
        }
        winner.fate = Fate.ACCEPTED

        def rest(items: list[Item]) -> list[Sequence[Any]]:
            own = self.measurement(items[0].current_id, [selection, fresh], blind, **gain)
            return [[each for each in self.candidates if each is not winner], [of_parent, own]]

        outcome = "hardened" if fresh.error_rate > parent_fresh.error_rate else "unconfirmed"
        self.writer.admit(winner, outcome, variant=Variant.HARDENED, parents=[self.parent], also=rest)


def _record(candidate: Candidate) -> Record:
    return {**candidate.content, **candidate.content["items"][0]}


def harden_item(unit: Unit) -> None:
    _Hardener(unit).run()
