"""The card's part on loading and scoring the release. Pure."""

from collections.abc import Iterator, Mapping
from typing import Any

from annotation.item_types import JUDGED_TYPES
from releases.formats import markdown
from releases.formats.croissant import CROISSANT
from releases.formats.data_files import SOMEVAL_SHARD, Census
from releases.formats.rows import COLUMNS
from releases.formats.someval_rubrics import SOMEVAL_RUBRICS
from releases.formats.tasks import HARNESS, INSPECT_TASK, harness_tasks
from releases.layout import TEST


def _harness(manifest: Mapping[str, Any], census: Census) -> Iterator[str]:
    yield "### lm-evaluation-harness"
    tasks = harness_tasks(manifest, census)
    if not tasks:
        yield "The harness can't score open items, and this release has no others, so it has no task."
        return
    first = next(iter(tasks.values()))
    yield (
        f"```sh\nlm_eval --include_path FOLDER/{HARNESS} --tasks {first} --apply_chat_template \\\n"
        "  --model local-chat-completions --model_args model=NAME,base_url=URL/v1/chat/completions\n```"
    )
    named = ", ".join(f"`{name}` ({split} split)" for split, name in tasks.items())
    yield (
        f"Tasks: {named}. **It can't score open items, and leaves them out.** A reply is read as `sombench "
        "evaluate` reads it. One that can't be read is wrong, and is counted in `unreadable` too. "
        "The harness's standard errors aren't clustered by family."
    )


def _inspect(census: Census) -> Iterator[str]:
    types = set(census.types[TEST])
    commands = [f"inspect eval {INSPECT_TASK}@closed_items --model MODEL"] if types.difference(JUDGED_TYPES) else []
    if types.intersection(JUDGED_TYPES):
        commands.append(f"inspect eval {INSPECT_TASK}@open_items --model MODEL --model-role grader=JUDGE")
    yield "### Inspect"
    yield "\n".join(["```sh", "cd FOLDER", *commands, "```"])
    yield (
        "Closed items get Inspect's own multiple-choice prompt, and replies are read as `sombench evaluate` reads "
        "them. **It can't score open items by the rubrics** in "
        "`taxonomy.json`: a grader model compares the reply with the reference, so that figure isn't comparable with "
        "`sombench evaluate`'s."
    )


def usage(manifest: Mapping[str, Any], census: Census) -> Iterator[str]:
    yield "## Use"
    yield "`FOLDER` is the folder of this file."
    yield "### datasets and Croissant"
    yield (
        '```python\nitems = datasets.load_dataset("FOLDER", split="test")\n'
        f'records = mlcroissant.Dataset("FOLDER/{CROISSANT}").records("test")\n```'
    )
    yield markdown.table(["column", "holds"], [(name, meaning) for name, _kind, meaning in COLUMNS])
    yield from _harness(manifest, census)
    yield from _inspect(census)
    yield "### SoMEval"
    yield (
        "`someval/` has the items in SoMEval's layout, which is also the dataset's `someval` configuration. "
        "**SoMEval takes a multi-select item with one right option for a single choice**; there are "
        f"{census.lone_multi:,} here. `varB` stands for rewrites of who knows what or who has authority, and `varA` "
        "for the other rewrites; `meta.rewrite` names the kind."
    )
    yield (
        f"Put `{SOMEVAL_SHARD.format(TEST)}` in SoMEval's folder for the dataset, and `{SOMEVAL_RUBRICS}` in its "
        "folder for the task. **Don't keep SoMEval's own rubrics**: it picks one by `meta.dim`, and its codes name "
        "other paradigms than those of `taxonomy.json`. Its judge isn't shown the story, so its scores on open items "
        "aren't comparable with `sombench evaluate`'s. Open items without a paradigm get no rubric; there are "
        f"{census.open_without_rubric:,} here."
    )
    yield "### Checking this folder"
    yield "```sh\nsombench verify FOLDER --digest DIGEST --public-key KEY\n```"
    yield (
        "Take the digest and the key from the authors, not from this folder. The digest is the SHA-256 of "
        "`manifest.json`, which lists every other file's, this one's too. `reviews.jsonl` holds each item's reviews."
    )
