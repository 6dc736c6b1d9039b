"""The task files of lm-evaluation-harness and Inspect."""

import re
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import yaml

from annotation.item_types import TYPES
from releases.formats.data_files import Census
from releases.layout import DEV, TEST

HARNESS, INSPECT_TASK = "lm-eval", "inspect-ai/task.py"
_READER_IMPORT = re.compile(r"^from sombench_core\.reading\.(\w+) import .*\n", re.M)
_CLOSED = [code for code, rules in TYPES.items() if rules.has_options]
_FUNCTIONS = {"custom_dataset": "load", "doc_to_text": "prompt", "doc_to_target": "target", "process_results": "score"}


def harness_tasks(manifest: Mapping[str, Any], census: Census) -> dict[str, str]:
    """Task names by split. A split of open items alone has none."""
    name = f"sombench_{manifest['project']['slug']}"
    names = {TEST: name, DEV: f"{name}_dev"}
    return {split: name for split, name in names.items() if set(census.types.get(split, ())) & set(_CLOSED)}


def _harness_yaml(manifest: Mapping[str, Any], census: Census, split: str) -> str:
    tasks = harness_tasks(manifest, census)
    metrics = ["acc", *(f"acc_{kind}" for kind in _CLOSED if kind in census.types[split]), "unreadable"]
    settings = {
        "task": tasks[split],
        "test_split": split,
        **({"fewshot_split": DEV} if DEV in tasks else {}),
        "output_type": "generate_until",
        "generation_kwargs": {"until": [], "do_sample": False, "temperature": 0, "max_gen_toks": 1024},
        "metric_list": [
            {"metric": name, "aggregation": "mean", "higher_is_better": name != "unreadable"} for name in metrics
        ],
        "metadata": {"version": manifest["version"], "canary": manifest["project"]["canary"]},
    }
    functions = "".join(f"{setting}: !function task.{name}\n" for setting, name in _FUNCTIONS.items())
    return yaml.safe_dump(settings, sort_keys=False) + functions


def _shipped(name: str) -> bytes:
    """As one file that needs no sombench: each module of the reader stands where it is first imported."""
    included: set[str] = set()

    def source_of(found: re.Match[str]) -> str:
        if found[1] in included:
            return ""
        included.add(found[1])
        source = (files("sombench_core.reading") / f"{found[1]}.py").read_text("utf-8")
        return f"{_READER_IMPORT.sub(source_of, source)}\n\n"

    return _READER_IMPORT.sub(source_of, (files("releases.formats.shipped") / name).read_text("utf-8")).encode()


def write_tasks(folder: Path, manifest: Mapping[str, Any], census: Census) -> None:
    (folder / INSPECT_TASK).write_bytes(_shipped("inspect_task.py"))
    if tasks := harness_tasks(manifest, census):
        (folder / HARNESS).mkdir()
        (folder / HARNESS / "task.py").write_bytes(_shipped("harness_task.py"))
        for split in tasks:
            (folder / HARNESS / f"{split}.yaml").write_bytes(_harness_yaml(manifest, census, split).encode())
