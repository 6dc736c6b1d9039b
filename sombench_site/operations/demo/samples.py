"""Reading the sample items, all of them model-written.

A file in `scenarios/` is one story with its items. An item's `flaw` is planted, with what a reviewer should say of it.
A file in `episodes/` is the same, and its items are turns.
A file in `families/` may also have `rewrites`. A rewrite gives only what differs from its parent: words to `replace`
throughout, then fields of the story, and for each item that it keeps, `of` (the parent's place) and fields.
Scripts pass a scenario that is `reviewed`, make its `repair` first, and ask its `question_to_the_lead`.
"""

import json
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

from annotation.importing.files import SourceFile
from sombench_core.text import to_json

Scenario = dict[str, Any]

_STORY_FIELDS = ("story", "perspective", "length", "paradigm", "knowledge")
_FOR_SCRIPTS = ("flaw", "sample_answers", "of")


def _read(name: str) -> dict[str, Scenario]:
    folder = files("sombench_site.operations.demo") / name
    return {
        file.name.removesuffix(".json"): json.loads(file.read_bytes())
        for file in sorted(folder.iterdir(), key=lambda each: each.name)
    }


def sample_scenarios() -> dict[str, Scenario]:
    return _read("scenarios")


def _rewritten(parent: Scenario, rewrite: Scenario) -> Scenario:
    text = to_json({name: parent[name] for name in (*_STORY_FIELDS, "items")})
    for old, new in rewrite.get("replace", {}).items():
        text = text.replace(old, new)
    kept = json.loads(text)
    items = [
        kept["items"][item["of"]] | item | {"parent_id": parent["items"][item["of"]]["id"]} for item in rewrite["items"]
    ]
    return kept | rewrite | {"items": items}


def _with_rewrites(scenario: Scenario, name: str) -> Iterator[Scenario]:
    scenario["scenario_id"] = name
    for place, item in enumerate(scenario["items"], 1):
        item["id"] = f"{name}-q{place}"
    yield scenario
    for rewrite in scenario.get("rewrites", ()):
        yield from _with_rewrites(_rewritten(scenario, rewrite), f"{name}-{rewrite['variant']}")


def sample_families() -> list[Scenario]:
    """Every scenario in full, each parent before its rewrites."""
    return [each for number, family in _read("families").items() for each in _with_rewrites(family, f"demo-{number}")]


def sample_episodes() -> dict[str, Scenario]:
    return {number: next(_with_rewrites(each, f"demo-episode-{number}")) for number, each in _read("episodes").items()}


def source_file(name: str, scenarios: Iterable[Scenario]) -> SourceFile:
    lines = []
    for scenario in scenarios:
        shared = {field: scenario[field] for field in (*_STORY_FIELDS, "scenario_id", "variant") if field in scenario}
        for item in scenario["items"]:
            record = {field: value for field, value in item.items() if field not in _FOR_SCRIPTS}
            lines.append(to_json({**shared, **record, "language": "zh", "origin": {"kind": "model"}}))
    return SourceFile(name, "\n".join(lines).encode())
