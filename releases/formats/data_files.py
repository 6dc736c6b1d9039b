"""The items again, a file for each reader and split, written as the rows pass by."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, NamedTuple

from annotation.item_types import type_rules
from annotation.records import Record
from releases.formats.parquet import ParquetFile, dataset_fields, someval_fields
from releases.formats.rows import dataset_row, inspect_row, someval_row, with_marks
from sombench_core.text import to_json

DATASET, SOMEVAL, INSPECT = "data/{}.parquet", "someval/{}.parquet", "inspect-ai/{}.jsonl"
SOMEVAL_SHARD = "someval/{}-00000-of-00001.parquet"  # a copy, under the name that SoMEval looks for


class ItemOrigin(NamedTuple):
    kind: str
    model_written: bool
    model: str


class Census:
    """What the card and the tasks need to know, and the manifest doesn't count."""

    def __init__(self) -> None:
        self.types: dict[str, Counter[str]] = defaultdict(Counter)  # by split
        self.sources: Counter[ItemOrigin] = Counter()
        self.paradigms: set[str] = set()
        self.lone_multi = 0  # multi-select items with one right option
        self.open_without_rubric = 0

    def add(self, item: Record) -> None:
        origin = item["origin"]
        # An imported row may state who wrote it.
        stated = origin["stated"] if isinstance(origin.get("stated"), dict) else {}
        model = (stated | origin).get("model")
        self.sources[
            ItemOrigin(str(origin.get("kind")), origin["model_written"], model if type(model) is str else "")
        ] += 1
        self.types[item["split"]][item["type"]] += 1
        self.paradigms.update(filter(None, [item["paradigm"]]))
        rules = type_rules(item["type"])
        self.lone_multi += rules.allows_several and len(item["answer"]) == 1
        self.open_without_rubric += rules.is_judged and not item["paradigm"]


class DataFiles(ExitStack):
    """A split with no items gets no files: readers refuse empty ones."""

    def __init__(self, folder: Path, taxonomy: Sequence[Record] = ()) -> None:
        super().__init__()
        self.folder, self.census = folder, Census()
        self.names = {node["code"]: node["zh"]["name"] for node in taxonomy}
        self.files: dict[str, tuple[ParquetFile, ParquetFile, IO[bytes]]] = {}

    def _path(self, pattern: str, split: str) -> Path:
        path = self.folder / pattern.format(split)
        path.parent.mkdir(exist_ok=True)
        return path

    def add(self, item: Record, reviewed: Record) -> None:
        split = item["split"]
        if split not in self.files:
            self.files[split] = (
                self.enter_context(closing(ParquetFile(self._path(DATASET, split), dataset_fields()))),
                self.enter_context(closing(ParquetFile(self._path(SOMEVAL, split), someval_fields()))),
                self.enter_context(self._path(INSPECT, split).open("wb")),
            )
        dataset, someval, inspect = self.files[split]
        marked = with_marks(item, reviewed)
        dataset.write(dataset_row(marked))
        someval.write(someval_row(marked, self.names.get(item["paradigm"])))
        inspect.write(f"{to_json(inspect_row(marked))}\n".encode())
        self.census.add(item)
