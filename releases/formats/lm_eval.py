"""The tasks of lm-evaluation-harness, which read the dataset's Parquet files."""

from collections.abc import Iterator

import yaml

from annotation.item_types import TYPES
from releases.formats.base import ExportFormat, Manifest
from releases.formats.tasks import task_source
from releases.layout import DEV, TEST

_FOLDER = "lm-eval"
_CLOSED = [code for code, rules in TYPES.items() if rules.has_options]
_FUNCTIONS = {"custom_dataset": "load", "doc_to_text": "prompt", "doc_to_target": "target", "process_results": "score"}


class LmEval(ExportFormat):
    def _tasks(self, manifest: Manifest) -> dict[str, str]:
        """Task names by split. A split of open items alone has none."""
        name = f"sombench_{manifest['project']['slug']}"
        names = {TEST: name, DEV: f"{name}_dev"}
        return {split: name for split, name in names.items() if set(self.counts.types.get(split, ())) & set(_CLOSED)}

    def _yaml(self, manifest: Manifest, split: str) -> str:
        tasks = self._tasks(manifest)
        metrics = ["acc", *(f"acc_{kind}" for kind in _CLOSED if kind in self.counts.types[split]), "unreadable"]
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

    def finish(self, manifest: Manifest) -> None:
        if tasks := self._tasks(manifest):
            self.path(f"{_FOLDER}/task.py").write_bytes(task_source("harness_task.py"))
        for split in tasks:
            self.path(f"{_FOLDER}/{split}.yaml").write_bytes(self._yaml(manifest, split).encode())

    def usage(self, manifest: Manifest) -> Iterator[str]:
        yield "### lm-evaluation-harness"
        tasks = self._tasks(manifest)
        if self.counts.splits(episodes=True):
            yield "**It can't play episodes, and leaves them out.**"
        if not self.counts.splits():
            yield "This release has nothing else, so it has no task for the harness."
            return
        if not tasks:
            yield "The harness can't score open items, and this release has no others, so it has no task."
            return
        first = next(iter(tasks.values()))
        yield (
            f"```sh\nlm_eval --include_path FOLDER/{_FOLDER} --tasks {first} --apply_chat_template \\\n"
            "  --model local-chat-completions --model_args model=NAME,base_url=URL/v1/chat/completions\n```"
        )
        named = ", ".join(f"`{name}` ({split} split)" for split, name in tasks.items())
        yield (
            f"Tasks: {named}. **It can't score open items, and leaves them out.** A reply is read as `sombench "
            "evaluate` reads it. One that can't be read is wrong, and is counted in `unreadable` too. "
            "The harness's standard errors aren't clustered by family."
        )
