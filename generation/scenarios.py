"""New scenarios: a plan over paradigm × perspective × length, and the unit that writes one cell."""

import random
from collections import Counter
from collections.abc import Sequence
from itertools import product
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import Project
from annotation.content import JUDGMENT_OPTIONS, LETTERS, clean_choice
from annotation.enums import ItemType, Length, Perspective
from annotation.models import TaxonomyNode
from annotation.taxonomy.tree import nodes_of, signed_off
from generation import prompts, variety
from generation.checks import LENGTH_BANDS, item_faults, story_faults
from generation.converting import item_values, story_values
from generation.faults import Fault
from generation.models import Fate
from generation.needs import CELL, cell_of, live_originals
from generation.plans import JobPlan, JobRequest, coming
from generation.reply_schemas import WrittenScenario
from generation.writing import MOST_CALLS, NearDuplicate, Writer, paradigm_text
from jobs.models import Unit
from sombench_core.errors import Invalid
from sombench_core.text import printable

ITEM_SET = {ItemType.SINGLE.value: 1, ItemType.MULTI.value: 1, ItemType.JUDGMENT.value: 3, ItemType.OPEN.value: 1}
_OPTION_COUNT = {ItemType.SINGLE.value: 4, ItemType.MULTI.value: 5}
MAX_PER_CELL = 20


def _paradigms(project: Project, codes: Sequence[str]) -> list[TaxonomyNode]:
    nodes = nodes_of(project)
    if unknown := set(codes) - {node.code for node in nodes}:
        raise Invalid({"paradigm": _("The taxonomy has no code “%(code)s”.") % {"code": printable(min(unknown), 40)}})
    return [
        node
        for node in nodes
        if node.is_paradigm and (not codes or any(f"{node.code}.".startswith(f"{code}.") for code in codes))
    ]


def _filled_cells(project: Project) -> set[tuple[Any, ...]]:
    """Those with an original item that isn't discarded, and those that an unfinished job will fill."""
    cells = set(live_originals(project.pk).values_list(*CELL).distinct())
    return cells | set(map(cell_of, coming(project, "generate")))


def plan_scenarios(
    order: JobRequest,
    *,
    paradigm: Sequence[str] = (),
    perspective: str = "",
    length: str = "",
    per_cell: int = 1,
    only_empty: bool = False,
) -> JobPlan:
    project, endpoint = order.project, order.endpoint
    if not 1 <= per_cell <= MAX_PER_CELL:
        raise Invalid({"per_cell": _("Give a whole number from 1 to %(max)d.") % {"max": MAX_PER_CELL}})
    perspectives = [perspective] if clean_choice(perspective, "perspective", Perspective.values) else Perspective.values
    lengths = [length] if clean_choice(length, "length", Length.values) else Length.values
    filled = _filled_cells(project) if only_empty else set()
    grid = list(product(_paradigms(project, paradigm), perspectives, lengths))
    cells = [cell for cell in grid if (cell[0].code, *cell[1:]) not in filled] * per_cell
    prompt = prompts.versions_of(project, "scenario")[0]

    def payloads(seed: int) -> list[dict[str, Any]]:
        count = len(cells)
        settings = variety.settings_for(project.language, count, variety.derive(seed, "setting"))
        patterns = variety.dealt(variety.JUDGMENT_PATTERNS, count, variety.derive_secretly(seed, "judgment"))
        start = variety.derive_secretly(seed, "slot")
        slots = variety.dealt(range(start, start + count), count, start) if cells else []
        return [
            {
                "paradigm": node.code,
                "paradigm_revision": node.current_id,
                "perspective": told,
                "length": size,
                "prompt": prompt.pk,
                "seed": variety.derive(seed, number),
                "setting": settings[number],
                "judgment_keys": patterns[number],
                "slot": slots[number],
            }
            for number, (node, told, size) in enumerate(cells)
        ]

    planned = payloads(order.seed)
    unsigned = {node.code for node, *_rest in cells} - signed_off(project)
    warnings = []
    if unsigned:
        warnings.append(_("Paradigms that no lead has signed off yet: %(count)d.") % {"count": len(unsigned)})
    if left_out := len(grid) - len(cells) // per_cell:
        warnings.append(
            _("Cells left out, because you chose to fill only the empty ones: %(count)d.") % {"count": left_out}
        )
    return JobPlan(
        order=order,
        kind="generate",
        handler=f"{__name__}.write_scenario",
        prompts=[prompt],
        width=2 * endpoint.concurrency,
        units=[(" ".join(cell_of(each)), each) for each in planned],
        params={"fill_to": per_cell if only_empty else None},
        items=len(cells) * sum(ITEM_SET.values()),
        most_calls=len(cells) * MOST_CALLS,
        # A real prompt names its story's judgment keys.
        sample=lambda: (prompt_for(prompt.text, project.language, planned[0] | {"judgment_keys": "ABC"}), []),
        warnings=warnings,
    )


def _judgment_keys(letters: str, language: str) -> str:
    words = [JUDGMENT_OPTIONS[language][LETTERS.index(letter)] for letter in letters]
    return prompts.shipped(language)["words"]["separator"].join(f"“{word}”" for word in words)


def prompt_for(text: str, language: str, payload: dict[str, Any]) -> str:
    values = {
        "paradigm": prompts.paradigm_brief(paradigm_text(payload["paradigm_revision"]), language),
        "perspective": prompts.shipped(language)["words"][payload["perspective"]],
        "length": variety.length_in_words(language, payload["length"]),
        "setting": payload["setting"],
        "names": variety.names_for(language, payload["seed"]),
        "judgment_keys": _judgment_keys(payload["judgment_keys"], language),
    }
    return prompts.fill(text, values)


def _content(written: WrittenScenario, language: str, payload: dict[str, Any]) -> dict[str, Any]:
    items = [
        item_values(item, language, slot=payload["slot"]) | {"paradigm": payload["paradigm"]} for item in written.items
    ]
    return story_values(
        written,
        language=language,
        perspective=payload["perspective"],
        length=payload["length"],
    ) | {"items": items}


def scenario_faults(written: WrittenScenario, language: str, payload: dict[str, Any]) -> list[Fault]:
    band = LENGTH_BANDS[language][payload["length"]]
    faults = list(story_faults(written, language=language, perspective=payload["perspective"], band=band))
    if len({person.name for person in written.cast}) < 2:
        faults.append(Fault("cast", "—"))
    items = _content(written, language, payload)["items"]
    if Counter(item["type"] for item in items) != ITEM_SET:
        faults.append(Fault("item_set", ", ".join(f"{count} {name}" for name, count in ITEM_SET.items())))
    elif sorted("".join(item["answer"]) for item in items if item["type"] == ItemType.JUDGMENT) != sorted(
        payload["judgment_keys"]
    ):
        faults.append(Fault("judgment_keys", _judgment_keys(payload["judgment_keys"], language)))
    for number, item in enumerate(items, 1):
        faults += item_faults(item, story=written.story, language=language, number=number)
        if len(item["options"]) != _OPTION_COUNT.get(item["type"], len(item["options"])):
            faults.append(Fault("option_count", str(_OPTION_COUNT[item["type"]]), number))
        if item["type"] == ItemType.MULTI and not 2 <= len(item["answer"]) < len(item["options"]):
            faults.append(Fault("multi_key", "", number))
        if item["question"] in [earlier["question"] for earlier in items[: number - 1]]:
            faults.append(Fault("repeated", item["question"], number))
    return faults


def write_scenario(unit: Unit) -> None:
    writer = Writer(unit)
    language, payload = writer.prompt.language, unit.payload
    content: dict[str, Any] = {}
    prompt = prompt_for(writer.prompt.text, language, payload)
    for draft in writer.drafts(WrittenScenario, prompt, lambda written: scenario_faults(written, language, payload)):
        if draft.written:
            content = _content(draft.written, language, payload)
            if not draft.faults:
                cast = [person.model_dump() for person in draft.written.cast]
                # The writer tends to put the judgment items in the order of their keys.
                items = random.Random(payload["slot"]).sample(content["items"], len(content["items"]))
                mixed = content | {"items": sorted(items, key=lambda item: ItemType.values.index(item["type"]))}
                try:
                    return writer.admit(writer.candidate(Fate.ACCEPTED, mixed, cast=cast), "accepted")
                except NearDuplicate:
                    draft.faults.append(Fault("duplicate"))
    writer.conclude("rejected", [writer.candidate(Fate.REJECTED, content, faults=draft.faults)])
