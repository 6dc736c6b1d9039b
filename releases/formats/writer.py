"""The list of export formats, and writing all of them for one release."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from django.utils import translation

from annotation.records import Record
from releases.formats import croissant, dataset, inspect_ai, lm_eval, someval
from releases.formats.base import ExtraCounts, Manifest
from releases.formats.card import CARD, card_blocks

# In the order of their sections in the dataset card.
FORMATS = (
    dataset.Dataset,
    croissant.Croissant,
    lm_eval.LmEval,
    inspect_ai.Inspect,
    someval.SoMEval,
)


class FormatWriter(ExitStack):
    """Call `add` inside its `with` block, and `finish` after it."""

    def __init__(self, folder: Path, taxonomy: Sequence[Record]) -> None:
        super().__init__()
        self.folder, self.taxonomy, self.counts = folder, taxonomy, ExtraCounts()
        self.formats = [self.enter_context(each(folder, taxonomy, self.counts)) for each in FORMATS]

    def add(self, item: Record, reviewed: Record) -> None:
        scripted = sum(review["scripted"] for review in reviewed["reviews"])
        item = item | {"model_written": item["origin"]["model_written"], "scripted_reviews": scripted}
        self.counts.add(item)
        for each in self.formats:
            (each.add_turn if item["turn"] else each.add)(item)

    def finish(self, manifest: Manifest) -> None:
        # The same files, whatever language the lead's pages are in.
        with translation.override("en"):
            for each in self.formats:
                each.finish(manifest)
            usage = [block for each in self.formats for block in each.usage(manifest)]
            card = "\n\n".join(card_blocks(manifest, self.counts, self.taxonomy, usage))
        (self.folder / CARD).write_bytes(f"{card}\n".encode())
