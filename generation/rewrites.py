"""Controlled rewrites: a plan over scenarios × kinds, and the unit that writes one."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from django.db.models import Count, Min
from django.utils.translation import gettext as _

from annotation.content import clean_choice
from annotation.enums import ItemType, Status, Variant
from annotation.filters import ItemFilter
from annotation.models import Item
from annotation.records import Record
from generation import prompts, variety
from generation.converting import item_for_writer, item_values, story_values
from generation.faults import Fault
from generation.models import Fate
from generation.needs import current_variants, lapsed_parents
from generation.parents import checked_limit, chosen_items, paradigm_revision_of, unverified_warning
from generation.plans import JobPlan, JobRequest, coming
from generation.reply_schemas import LONGEST_LINE, MOST_ITEMS, RewrittenScenario
from generation.rewrite_checks import in_order, rewrite_faults, target_labels
from generation.writing import MOST_CALLS, FewerParents, Writer, paradigm_text, records_of
from jobs.enums import UnitOutcome
from jobs.errors import PassedOver
from jobs.models import Unit
from sombench_core.errors import Invalid
from sombench_core.ids import owner_of
from sombench_core.text import to_json

_MOST_AT_ONCE = 500


def _rewritable(kind: str, items: list[Item]) -> list[Item]:
    texts = [text for item in items for text in (item.current.question, *item.current.options)]
    if not items or max(map(len, texts)) > LONGEST_LINE:
        return []
    if kind == Variant.DISTRACTOR:
        return [item for item in items if item.current.type in (ItemType.SINGLE, ItemType.MULTI)]
    return items if items[0].current.scenario_revision.story else []


def _taken(order: JobRequest, kinds: list[str], scenario_ids: list[str]) -> set[tuple[str, str]]:
    """The (scenario, kind) pairs that have a current rewrite, or that an unfinished job will write."""
    variants = current_variants(Item.objects.filter(scenario__in=scenario_ids))
    pending = coming(order.project, "rewrite", [f"{pk} {kind}" for pk in scenario_ids for kind in kinds])
    lapsed = lapsed_parents([pk for each in pending for pk in each["revisions"]])
    # That job will pass over a scenario that has changed since.
    standing = [each for each in pending if UnitOutcome.PARENT_CHANGED not in map(lapsed.get, each["revisions"])]
    return {
        *variants.values_list("parent__item__scenario_id", "scenario__variant"),
        *((owner_of(each["scenario_revision"]), each["kind"]) for each in standing),
    }


def _missing(
    order: JobRequest, kinds: list[str], wanted: ItemFilter, limit: int
) -> tuple[list[tuple[str, list[Item]]], int]:
    """The (kind, items) to write for the first `limit` scenarios that lack any, and how many were left out so far."""
    live = Item.objects.exclude(status=Status.DISCARDED)
    chosen = live.filter(scenario__in=chosen_items(order, wanted).values("scenario")).values_list("scenario")
    sizes = iter(chosen.annotate(size=Count("pk")).alias(first=Min("position")).order_by("first"))
    pairs: list[tuple[str, list[Item]]] = []
    left_out = found = 0
    # Items are loaded a few scenarios at a time, so that a small limit costs little in a large bank.
    at_once = min(limit, _MOST_AT_ONCE)
    while found < limit and (chunk := dict(islice(sizes, at_once))):
        at_once = min(2 * at_once, _MOST_AT_ONCE)
        taken = _taken(order, kinds, list(chunk))
        lacking = {pk: [each for each in kinds if (pk, each) not in taken] for pk in chunk}
        loaded = live.filter(scenario__in=[pk for pk, size in chunk.items() if lacking[pk] and size <= MOST_ITEMS])
        items = defaultdict(list)
        for item in loaded.select_related("current__scenario_revision", "current__paradigm").order_by("position"):
            items[item.scenario_id].append(item)
        for pk in chunk:
            todo = [(each, parents) for each in lacking[pk] if (parents := _rewritable(each, items[pk]))]
            pairs += todo
            left_out += len(kinds) - len(todo)
            found += bool(todo)
            if found == limit:
                break
    return pairs, left_out


def plan_rewrites(order: JobRequest, *, kind: Sequence[str], wanted: ItemFilter, limit: int | None = None) -> JobPlan:
    project, endpoint = order.project, order.endpoint
    kinds = list(dict.fromkeys(clean_choice(each, "kind", prompts.REWRITE_KINDS, required=True) for each in kind))
    if not kinds:
        raise Invalid({"kind": _("Choose at least one kind of rewrite.")})
    pairs, left_out = _missing(order, kinds, wanted, checked_limit(limit))
    versions = {each: prompts.versions_of(project, each)[0] for each in kinds}
    settings = variety.settings_for(project.language, len(pairs), order.seed)
    payloads: list[dict[str, Any]] = [
        {
            "kind": each,
            "scenario_revision": items[0].current.scenario_revision_id,
            "revisions": [item.current_id for item in items],
            "paradigm_revision": paradigm_revision_of(items[0]),
            "prompt": versions[each].pk,
            "seed": variety.derive(order.seed, number),
            "setting": settings[number],
        }
        for number, (each, items) in enumerate(pairs)
    ]
    warnings = unverified_warning(
        len({item.scenario_id for _kind, items in pairs for item in items if item.status != Status.VERIFIED})
    )
    if left_out:
        message = _(
            "Rewrites left out, because a current one exists or is planned, "
            "or the kind doesn't fit the scenario: %(count)d."
        )
        warnings.append(message % {"count": left_out})

    def sample() -> tuple[str, list[str]]:
        first = payloads[0]
        return prompt_for(versions[first["kind"]].text, first, records_of(first["revisions"])), first["revisions"]

    return JobPlan(
        order=order,
        kind="rewrite",
        handler=f"{__name__}.write_rewrite",
        prompts=list(versions.values()),
        sample=sample,
        units=[
            (f"{items[0].scenario_id} {each}", payload) for (each, items), payload in zip(pairs, payloads, strict=True)
        ],
        items=sum(len(items) for _kind, items in pairs),
        most_calls=len(pairs) * MOST_CALLS,
        width=2 * endpoint.concurrency,
        warnings=warnings,
    )


def prompt_for(text: str, payload: dict[str, Any], parents: list[Record]) -> str:
    language, labels = parents[0]["language"], target_labels(payload["kind"], parents[0])
    items = [{"source": number, **item_for_writer(parent)} for number, parent in enumerate(parents, 1)]
    values = {
        "original": to_json({"story": parents[0]["story"], "knowledge": parents[0]["knowledge"], "items": items}),
        "paradigm": prompts.paradigm_brief(paradigm_text(payload["paradigm_revision"]), language),
        "perspective": prompts.shipped(language)["words"].get(labels["perspective"], ""),
        "length": variety.length_in_words(language, labels["length"]) if labels["length"] else "",
        "setting": payload["setting"],
        "names": variety.names_for(language, payload["seed"]),
    }
    return prompts.fill(text, values)


def _content(kind: str, written: RewrittenScenario, parents: list[Record]) -> dict[str, Any]:
    language = parents[0]["language"]
    paradigms = {number: parent["paradigm"] for number, parent in enumerate(parents, 1)}
    # Not shuffled: an item and its rewrite are compared as a pair.
    items = [item_values(item, language) | {"paradigm": paradigms.get(item.source)} for item in in_order(written)]
    content = story_values(written, language=language, **target_labels(kind, parents[0])) | {"items": items}
    return (
        content | {name: parents[0][name] for name in ("story", "knowledge")} if kind == Variant.DISTRACTOR else content
    )


def _admit(writer: Writer, content: dict[str, Any], notes: dict[str, Any], parents: list[Record]) -> None:
    """Without the items whose parents were discarded while it was written."""
    try:
        candidate = writer.candidate(Fate.ACCEPTED, content, **notes)
        writer.admit(candidate, "accepted", variant=writer.payload["kind"], parents=parents)
    except FewerParents as fewer:
        left = set(map(owner_of, fewer.revision_ids))
        kept = [(parent, item) for parent, item in zip(parents, content["items"], strict=True) if parent["id"] in left]
        if not kept:
            raise PassedOver(UnitOutcome.PARENT_DISCARDED) from None
        _admit(writer, content | {"items": [item for _parent, item in kept]}, notes, [parent for parent, _item in kept])


def write_rewrite(unit: Unit) -> None:
    writer, kind = Writer(unit), unit.payload["kind"]
    parents = records_of(writer.parent_ids)

    def check(written: RewrittenScenario) -> list[Fault]:
        copied = writer.copies_another_family(written.story, parents[0])
        return rewrite_faults(kind, written, parents) + ([Fault("duplicate")] if copied else [])

    content: dict[str, Any] = {}
    notes: dict[str, Any] = {}
    for draft in writer.drafts(RewrittenScenario, prompt_for(writer.prompt.text, unit.payload, parents), check):
        if written := draft.written:
            content = _content(kind, written, parents)
            declared = {parent["id"]: item.key for parent, item in zip(parents, in_order(written), strict=False)}
            notes = {
                "change": written.change,
                "declared": declared,
                "cast": [person.model_dump() for person in written.cast],
            }
            if not draft.faults:
                return _admit(writer, content, notes, parents)
    writer.conclude("rejected", [writer.candidate(Fate.REJECTED, content, faults=draft.faults, **notes)])
