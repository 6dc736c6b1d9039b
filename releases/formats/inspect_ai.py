"""Inspect's files: the items as its samples, and a task that reads them."""

from collections.abc import Iterator

from annotation.item_types import JUDGED_TYPES, type_rules
from annotation.records import Record
from releases.formats.base import ExportFormat, Manifest
from releases.formats.tasks import task_source
from releases.layout import TEST

_SAMPLES, _TASK = "inspect-ai/{}.jsonl", "inspect-ai/task.py"
_METADATA = (
    *("revision", "type", "paradigm", "language", "perspective", "length", "variant", "scenario_id", "family_id"),
    *("model_written", "scripted_reviews", "canary", "points"),
)


class Inspect(ExportFormat):
    def add(self, item: Record) -> None:
        rules = type_rules(item["type"])
        key = item[rules.key_field]
        sample = {
            "id": item["id"],
            "input": "\n\n".join(text for text in (item["story"], item["question"]) if text),
            "choices": item["options"] or None,
            "target": key if rules.allows_several else "".join(key),
            "metadata": {name: item[name] for name in _METADATA},
        }
        self.append_jsonl(_SAMPLES.format(item["split"]), sample)

    def finish(self, manifest: Manifest) -> None:
        self.path(_TASK).write_bytes(task_source("inspect_task.py"))

    def usage(self, manifest: Manifest) -> Iterator[str]:
        types = set(self.counts.types[TEST])
        commands = [f"inspect eval {_TASK}@closed_items --model MODEL"] if types.difference(JUDGED_TYPES) else []
        if types.intersection(JUDGED_TYPES):
            commands.append(f"inspect eval {_TASK}@open_items --model MODEL --model-role grader=JUDGE")
        yield "### Inspect"
        yield "\n".join(["```sh", "cd FOLDER", *commands, "```"])
        yield (
            "Closed items get Inspect's own multiple-choice prompt, and replies are read as `sombench evaluate` reads "
            "them. **It can't score open items by the rubrics** in `taxonomy.json`: a grader model compares the reply "
            "with the reference and the item's scoring points, if it has any, so that figure isn't comparable "
            "with `sombench evaluate`'s."
        )
