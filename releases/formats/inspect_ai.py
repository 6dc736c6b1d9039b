"""Inspect's files: the items as its samples, and a task that reads them."""

from collections.abc import Iterator
from functools import cached_property

from annotation.item_types import JUDGED_TYPES, type_rules
from annotation.records import Record
from releases.formats.base import ExportFormat, Manifest
from releases.formats.tasks import task_source
from releases.layout import TEST
from sombench_core.text import to_json

_SAMPLES, _TASK = "inspect-ai/{}.jsonl", "inspect-ai/task.py"
_EPISODES = "inspect-ai/episodes-{}.jsonl"
_OF_AN_EPISODE = ("language", "perspective", "length", "variant", "family_id", "canary")
_OF_A_TURN = (
    *("id", "revision", "turn", "event", "type", "question", "options", "answer", "reference", "points", "reactions"),
    *("skill", "moves", "paradigm", "model_written", "scripted_reviews"),
)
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

    @cached_property
    def episodes(self) -> dict[str, dict[str, Record]]:
        """The samples, by split and scenario."""
        return {}

    def add_turn(self, turn: Record) -> None:
        """An episode is one sample. Its input is the opening alone, and the task puts the turns one at a time."""
        metadata = {name: turn[name] for name in _OF_AN_EPISODE} | {"turns": []}
        new = {"id": turn["scenario_id"], "input": turn["story"], "metadata": metadata}
        sample = self.episodes.setdefault(turn["split"], {}).setdefault(turn["scenario_id"], new)
        sample["metadata"]["turns"].append({name: turn[name] for name in _OF_A_TURN})

    def finish(self, manifest: Manifest) -> None:
        for split, samples in self.episodes.items():
            with self.path(_EPISODES.format(split)).open("wb") as file:
                file.writelines(f"{to_json(sample)}\n".encode() for sample in samples.values())
        self.path(_TASK).write_bytes(task_source("inspect_episodes.py" if self.episodes else "inspect_task.py"))

    def usage(self, manifest: Manifest) -> Iterator[str]:
        types = set(self.counts.types[TEST])
        commands = [f"inspect eval {_TASK}@closed_items --model MODEL"] if types.difference(JUDGED_TYPES) else []
        if types.intersection(JUDGED_TYPES):
            commands.append(f"inspect eval {_TASK}@open_items --model MODEL --model-role grader=JUDGE")
        for split in self.counts.splits(episodes=True)[:1]:
            grader = " --model-role grader=JUDGE" if self.counts.turn_types[split].keys() & set(JUDGED_TYPES) else ""
            which = "" if split == TEST else f" -T split={split}"
            commands.append(f"inspect eval {_TASK}@episodes{which} --model MODEL{grader}")
        yield "### Inspect"
        yield "\n".join(["```sh", "cd FOLDER", *commands, "```"])
        yield (
            "Closed items get Inspect's own multiple-choice prompt, and replies are read as `sombench evaluate` reads "
            "them. **It can't score open items by the rubrics** in `taxonomy.json`: a grader model compares the reply "
            "with the reference and the item's scoring points, if it has any, so that figure isn't comparable "
            "with `sombench evaluate`'s."
        )
        if self.episodes:
            yield (
                "An episode is one sample and one conversation, in the words of `sombench evaluate`. It holds the "
                "model's own earlier replies and the reactions to them; an unreadable reply is wrong, and gets no "
                "reaction. The score has a value for each turn, and `whole` for all of them right. An open turn goes "
                "to the grader, who sees the conversation up to it."
            )
