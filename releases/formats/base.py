"""What every export format is given, and what it must do."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import IO, Any

from annotation.records import Record
from releases.layout import DEV, TEST
from sombench_core.text import to_json

Manifest = Mapping[str, Any]


class ExtraCounts:
    """What the card and the formats need, and the manifest doesn't count."""

    def __init__(self) -> None:
        self.types: dict[str, Counter[str]] = defaultdict(Counter)  # of the single-turn items, by split
        self.turn_types: dict[str, Counter[str]] = defaultdict(Counter)  # of the episodes' turns, by split
        self.skills: Counter[str | None] = Counter()
        self.origins: Counter[tuple[str, bool, str]] = Counter()  # by kind, whether model-written, and model
        self.paradigms: set[str] = set()

    def add(self, item: Record) -> None:
        origin = item["origin"]
        # An imported row may state who wrote it.
        stated = origin["stated"] if isinstance(origin.get("stated"), dict) else {}
        model = (stated | origin).get("model")
        self.origins[str(origin.get("kind")), origin["model_written"], model if type(model) is str else ""] += 1
        (self.turn_types if item["turn"] else self.types)[item["split"]][item["type"]] += 1
        if item["turn"]:
            self.skills[item["skill"]] += 1
        self.paradigms.update(filter(None, [item["paradigm"]]))

    def splits(self, *, episodes: bool = False) -> list[str]:
        """Those that hold single-turn items, or those that hold episodes."""
        return [split for split in (TEST, DEV) if (self.turn_types if episodes else self.types).get(split)]


class ExportFormat(ExitStack):
    """The files for one program. A freeze calls `add` for each item, closes the data files, then calls `finish`."""

    def __init__(self, folder: Path, taxonomy: Sequence[Record], counts: ExtraCounts) -> None:
        super().__init__()
        self.folder, self.taxonomy, self.counts = folder, taxonomy, counts
        # A data file is made at its first row, because readers refuse an empty one.
        self._parquet: dict[str, Any] = {}
        self._jsonl: dict[str, IO[bytes]] = {}

    def add(self, item: Record) -> None:
        """`item` is a single-turn row of items.jsonl, with `model_written` and `scripted_reviews`."""

    def add_turn(self, turn: Record) -> None:
        """The same for an episode's turn, in order. A format whose reader can't play an episode leaves it out."""

    def finish(self, manifest: Manifest) -> None:
        """Write the files that need the release's figures."""

    def usage(self, manifest: Manifest) -> Iterator[str]:
        """This format's section of the dataset card, as Markdown blocks."""
        yield from ()

    def path(self, name: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        return path

    def write_json(self, name: str, data: Any) -> None:
        self.path(name).write_bytes(f"{to_json(data, indent=1)}\n".encode())

    def append_parquet(self, name: str, row: Record, kinds: Mapping[str, Any]) -> None:
        from releases.formats.parquet import ParquetFile  # pyarrow is slow to import

        if name not in self._parquet:
            self._parquet[name] = self.enter_context(closing(ParquetFile(self.path(name), kinds)))
        self._parquet[name].write(row)

    def append_jsonl(self, name: str, row: Record) -> None:
        if name not in self._jsonl:
            self._jsonl[name] = self.enter_context(self.path(name).open("wb"))
        self._jsonl[name].write(f"{to_json(row)}\n".encode())
