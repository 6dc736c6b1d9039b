"""What lm-evaluation-harness needs for the task files beside this one. Open items are left out: they need a judge."""

from collections.abc import Sequence
from pathlib import Path
from string import ascii_uppercase as LETTERS
from typing import Any

from releases.formats.shipped.words import WORDS
from sombench_core.reading.answers import read_answer

DATA = Path(__file__).resolve().parent.parent / "data"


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
