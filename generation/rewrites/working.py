"""The unit that rewrites one scenario in one way."""

from functools import cached_property
from itertools import takewhile
from typing import Any

from annotation.enums import Variant
from annotation.models import Item, Scenario
from annotation.records import Record
from annotation.turns import FEWEST_TURNS
from generation.enums import Fate
from generation.parent_items import current_variants
from generation.rewrites.checks import in_order, rewrite_faults, sources_of, target_labels
from generation.rewrites.declining import (
    Declined,
    EpisodeRewriteReply,
    RewriteReply,
    declined_units,
    declining_faults,
    raise_if_declined,
)
from generation.screening.writer import ScreenedWriter
from generation.writing import placeholders
from generation.writing.admitting import add_to_bank
from generation.writing.checks import reply_faults
from generation.writing.faults import Fault
from generation.writing.goals import UnitGoal
from generation.writing.parsing import ParsedScenario, cast_of, item_values, story_values
from jobs.enums import UnitOutcome
from jobs.errors import PassedOver
from jobs.models import Unit
from sombench_core.ids import owner_of
from sombench_core.text import to_json


class _RewriteGoal(UnitGoal):
    def parents(self) -> list[str]:
        parents = super().parents()
        if not self.is_of_an_episode:
            return parents
        # The planned path no longer leads to a turn after a discarded one.
        turns = list(takewhile(parents.__contains__, self.payload["revisions"]))
        if len(turns) < FEWEST_TURNS:
            raise PassedOver(UnitOutcome.PARENT_DISCARDED)
        return turns

    @cached_property
    def is_of_an_episode(self) -> bool:
        return Scenario.objects.filter(pk=owner_of(self.payload["scenario_revision"]), is_episode=True).exists()

    def count_made(self) -> int:
        parents = Item.objects.filter(scenario=owner_of(self.payload["scenario_revision"]))
        variants = current_variants(parents).filter(scenario__variant=self.payload["kind"])
        return int(variants.exclude(current__in=self.payload.get("replaces", [])).exists() or self._was_declined())

    def _was_declined(self) -> bool:
        """By another job, since this one was planned."""
        since = declined_units(self.job.project_id, [self.unit.label]).filter(
            candidates__created_at__gt=self.job.created_at
        )
        return any(each["revisions"] == self.payload["revisions"] for each in since.values_list("payload", flat=True))


def prompt_values(payload: dict[str, Any], parents: list[Record]) -> dict[str, str]:
    values = placeholders.for_story(payload, parents[0]["language"], **target_labels(payload["kind"], parents[0]))
    items = [{"source": number, **placeholders.item_for_writer(parent)} for number, parent in enumerate(parents, 1)]
    original = {"story": parents[0]["story"], "knowledge": parents[0]["knowledge"], "items": items}
    return values | {"original": to_json(original)}


def _parse(written: RewriteReply, kind: str, parents: list[Record]) -> ParsedScenario[RewriteReply]:
    raise_if_declined(written)
    language = parents[0]["language"]
    by_number = dict(enumerate(parents, 1))
    # The options aren't shuffled: an item and its rewrite are compared as a pair.
    items = [
        item_values(item, language, original=by_number.get(item.source), turn=number)
        | {"paradigm": by_number.get(item.source, {}).get("paradigm")}
        for number, item in enumerate(in_order(written), 1)
    ]
    content = story_values(written) | {"language": language, **target_labels(kind, parents[0]), "items": items}
    if kind == Variant.DISTRACTOR:
        content |= {name: parents[0][name] for name in ("story", "knowledge")}
    sources = sources_of(kind, written, len(parents))
    declared = {parents[at]["id"]: item.key for at, item in zip(sources, in_order(written), strict=False)}
    rewrite = ParsedScenario[RewriteReply](
        written, content, change=written.change, declared=declared, cast=cast_of(written)
    )
    rewrite.sources = sources
    if omitted := [parent["question"] for at, parent in enumerate(parents) if at not in sources]:
        rewrite.notes["omitted"] = omitted
    return rewrite


def write_rewrite(unit: Unit) -> None:
    writer, kind = ScreenedWriter(_RewriteGoal(unit)), unit.payload["kind"]
    parents = writer.parents
    # The schema of a job from 0.1.0 has no way to decline, so its writer would be pushed to invent a key.
    may_decline = "reply_form" in unit.job.params

    def check(new: ParsedScenario[RewriteReply]) -> list[Fault]:
        taken = [parents[at] for at in new.sources]
        own = [*declining_faults(new.written), *rewrite_faults(kind, new, taken, may_decline=may_decline)]
        return reply_faults(unit.job, new, taken, own=own)

    schema: type[RewriteReply] = EpisodeRewriteReply if parents[0]["turn"] else RewriteReply
    try:
        replies = writer.write(
            schema,
            prompt_values(unit.payload, parents),
            parse=lambda written: _parse(written, kind, parents),
            check=check,
            admit=lambda new: add_to_bank(
                writer, new, writer.candidate(Fate.ACCEPTED, new.content, **new.notes), variant=kind
            ),
        )
    except Declined as reason:
        candidate = writer.candidate(Fate.DECLINED, {}, declined=str(reason), **writer.sent_back)
        writer.finish_without_items(UnitOutcome.DECLINED, [candidate])
    else:
        writer.reject_unless_admitted(replies)
