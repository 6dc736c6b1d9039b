"""What lm-evaluation-harness needs for the task files beside this one. Open items are left out: they need a judge."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any

from sombench_core.reading.answers import read_answer

DATA = Path(__file__).resolve().parent.parent / "data"
# The words of `sombench evaluate`, so that the two put the same prompt.
WORDS = {
    "zh": {
        "story": "【故事】",
        "question": "【问题】",
        "options": "【选项】",
        "single": "这是单选题，只有一个选项正确。",
        "multi": "这是多选题，有一个或多个选项正确，请选出全部正确的选项，字母之间用逗号隔开。",
        "judgment": "这是判断题，只有一个选项正确。",
        "direct": "不要解释，直接把所选的字母写在 \\boxed{} 中。",
    },
    "en": {
        "story": "[Story]",
        "question": "[Question]",
        "options": "[Options]",
        "single": "Exactly one option is right.",
        "multi": "One or more options are right. Choose all of them, and separate their letters with commas.",
        "judgment": "Exactly one option is right.",
        "direct": "Don't explain. Put your choice, by letter, in \\boxed{}.",
    },
}


def load(**_settings: Any) -> Any:
    """By this file's own place, since the harness reads `data_files` from the working directory."""
    import datasets
    from pyarrow import compute, parquet

    closed = compute.field("type") != "open"
    tables = {path.stem: parquet.read_table(path, filters=closed) for path in DATA.glob("*.parquet")}
    return datasets.DatasetDict({split: datasets.Dataset(table) for split, table in tables.items() if len(table)})


def prompt(item: dict[str, Any]) -> str:
    words = WORDS[item["language"]]
    options = [f"{letter}. {option}" for letter, option in zip(LETTERS, item["options"], strict=False)]
    parts = [f"{words['story']}\n{item['story']}"] if item["story"] else []
    parts += [f"{words['question']}\n{item['question']}", "\n".join([words["options"], *options])]
    return "\n\n".join([*parts, f"{words[item['type']]}\n{words['direct']}"])


def target(item: dict[str, Any]) -> str:
    return f"\\boxed{{{','.join(item['answer'])}}}"


def chosen(reply: str, item_type: str = "multi", options: Sequence[str] = ("",) * len(LETTERS)) -> list[str]:
    return read_answer(reply, item_type=item_type, options=options) or []


def score(item: dict[str, Any], replies: list[str]) -> dict[str, float]:
    letters = chosen(replies[0] or "", item["type"], item["options"])
    right = float(letters == list(item["answer"]))
    return {"acc": right, f"acc_{item['type']}": right, "unreadable": float(not letters)}
