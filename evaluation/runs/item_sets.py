"""The items that a run answers: a release's, or for a trial those that a filter matches now."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from accounts.models import Language, Project
from annotation.enums import Status
from annotation.filters import ItemFilter
from annotation.item_types import JUDGED_TYPES
from annotation.models import ItemRevision
from annotation.records import Record
from annotation.taxonomy.tree import taxonomy_records
from evaluation.enums import Involvement, Split
from evaluation.models import ItemSet, Run
from gateway.models import Endpoint
from jobs.models import Job
from releases.layout import ITEMS, TAXONOMY
from releases.models import Release
from releases.storage import whole_folder_of
from sombench_core.db import chunks, placeholders, query
from sombench_core.ids import new_id

_FACTS = {
    "id": "item_id",
    "revision": "number",
    "family_id": "item__family_id",
    "type": "type",
    "language": "scenario_revision__language",
    "paradigm": "paradigm__code",
    "perspective": "scenario_revision__perspective",
    "length": "scenario_revision__length",
    "variant": "item__scenario__variant",
    "key": "answer",
    "model_written": "model_written",
}
_PINNED = ("item__parent__item_id", "item__parent__fingerprint", "item__parent__reference")
_TEXT_NAMES = ("story", "language", "type", "question", "reference")
_TEXTS = f"""
    SELECT r.id, r.options, r.answer, {", ".join(_TEXT_NAMES)} FROM annotation_itemrevision r
      JOIN annotation_scenariorevision s ON s.id = r.scenario_revision_id WHERE r.id IN ({{}})"""
_JOB_PARTS = {"probes": Involvement.HARDENED, "judges": Involvement.JUDGED}


def revision_id(item: Mapping[str, Any]) -> str:
    return f"{item['id']}.{item['revision']}"


def unrecorded_texts(revision_ids: Sequence[str]) -> dict[str, Record]:
    """What prompts are made of, with the keys. Record the exposure before any of it reaches a person."""
    texts = {}
    for chunk in chunks(revision_ids):
        listed, ids = placeholders(chunk)
        for pk, options, answer, *values in query(_TEXTS.format(listed), ids):
            texts[pk] = dict(
                zip(_TEXT_NAMES, values, strict=True), options=json.loads(options), answer=json.loads(answer)
            )
    return texts


def _facts(splits: Mapping[str, str]) -> list[Record]:
    """`splits` is by revision id, in the set's order."""
    rows: dict[str, Any] = {}
    for chunk in chunks(list(splits)):
        found = ItemRevision.objects.filter(pk__in=chunk)
        columns = ("pk", "options", "fingerprint", "reference", *_PINNED, *_FACTS.values())
        rows |= {row["pk"]: row for row in found.values(*columns)}
    present = {(row["item_id"], row["fingerprint"], row["reference"]) for row in rows.values()}
    return [
        {name: rows[pk][column] for name, column in _FACTS.items()}
        | {name: rows[pk][_FACTS[name]] or None for name in ("perspective", "length")}
        | {
            "option_count": len(rows[pk]["options"]),
            "split": split,
            # Only if the parent is in the set, and is still what this was rewritten from.
            "rewrite_of": rows[pk][_PINNED[0]] if tuple(rows[pk][name] for name in _PINNED) in present else None,
        }
        for pk, split in splits.items()
    ]


def _makers(project: Project, item_ids: Sequence[str]) -> dict[str, list[str]]:
    parts: dict[str, set[str]] = defaultdict(set)
    job_ids = set()
    for chunk in chunks(item_ids):
        for origin in ItemRevision.objects.filter(item__in=chunk).values_list("origin", flat=True):
            job_ids.add(str(origin.get("job")))
            # An imported row may state who wrote it.
            stated = origin["stated"] if isinstance(origin.get("stated"), dict) else {}
            for name in ((stated | origin).get(field) for field in ("model", "writer", "drafted_by")):
                if isinstance(name, str) and name:
                    parts[name.lower()].add(Involvement.WROTE.value)
    endpoints = Endpoint.objects.in_bulk()
    for job in Job.objects.filter(project=project, pk__in=job_ids):
        for field, part in _JOB_PARTS.items():
            for endpoint in (endpoints[pk] for pk in job.params.get(field, ())):
                parts[endpoint.name.lower()].add(part.value)
                parts[endpoint.model.lower()].add(part.value)
    return {name: sorted(each) for name, each in parts.items()}


def names_and_rubrics(nodes: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    return {
        node["code"]: {
            language: {"name": node[language]["name"], "rubric": node[language].get("rubric")}
            for language in Language.values
        }
        for node in nodes
    }


def _item_set(project: Project, splits: Mapping[str, str], nodes: Iterable[Record], **more: Any) -> ItemSet:
    items = _facts(splits)
    makers = _makers(project, [item["id"] for item in items])
    return ItemSet(
        id=new_id("is"), project=project, items=items, taxonomy=names_and_rubrics(nodes), makers=makers, **more
    )


def release_record(release: Release) -> Record:
    """What a score says of the release that it rests on."""
    return {"version": release.version, "digest": release.digest, "reviews": release.manifest["reviews"]}


def of_release(release: Release) -> ItemSet:
    """Unsaved if no run has used it yet."""
    if stored := ItemSet.objects.filter(release=release).first():
        return stored
    folder = whole_folder_of(release)
    with (folder / ITEMS).open("rb") as lines:
        splits = {revision_id(item): item.get("split", Split.TEST.value) for item in map(json.loads, lines)}
    return _item_set(release.project, splits, json.loads((folder / TAXONOMY).read_bytes()), release=release)


def of_filter(project: Project, wanted: ItemFilter) -> ItemSet:
    items = wanted.apply(project.items.all() if wanted.status else project.items.exclude(status=Status.DISCARDED))
    revision_ids = items.order_by("position").values_list("current_id", flat=True)
    return _item_set(project, dict.fromkeys(revision_ids, Split.TEST.value), taxonomy_records(project))


def asked(items: Sequence[Record], protocol: Mapping[str, Any]) -> dict[int, Record]:
    """The items that a run with this protocol answers, by their position in the set."""
    return {
        position: item
        for position, item in enumerate(items)
        if item["split"] == protocol["split"] and not (protocol["closed_only"] and item["type"] in JUDGED_TYPES)
    }


def asked_revision_ids(run: Run) -> list[str]:
    return list(map(revision_id, asked(run.item_set.items, run.manifest["protocol"]).values()))
