"""The files that describe a release's data, written once its figures are known."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from django.utils import translation

from releases import methods
from releases.formats.card import CARD, card
from releases.formats.croissant import CROISSANT, croissant
from releases.formats.data_files import DATASET, SOMEVAL, SOMEVAL_SHARD, Census
from releases.formats.someval_rubrics import SOMEVAL_RUBRICS, someval_rubrics
from releases.formats.tasks import write_tasks
from releases.layout import splits_in
from releases.signing.folders import file_entry
from sombench_core.text import to_json


def _complete_someval(folder: Path, manifest: Mapping[str, Any], taxonomy: Sequence[Mapping[str, Any]]) -> None:
    for split in splits_in(manifest):
        shutil.copyfile(folder / SOMEVAL.format(split), folder / SOMEVAL_SHARD.format(split))
    rubrics = someval_rubrics(taxonomy, manifest["project"]["language"])
    (folder / SOMEVAL_RUBRICS).write_bytes(f"{to_json(rubrics, indent=1)}\n".encode())


def describe(folder: Path, manifest: Mapping[str, Any], census: Census, taxonomy: Sequence[Mapping[str, Any]]) -> None:
    write_tasks(folder, manifest, census)
    _complete_someval(folder, manifest, taxonomy)
    files = {name: file_entry(folder / name) for name in map(DATASET.format, splits_in(manifest))}
    # The same files, whatever language the lead's pages are in.
    with translation.override("en"):
        (folder / CARD).write_bytes(card(manifest, census, taxonomy).encode())
        metadata = croissant(manifest, files, " ".join([*methods.contents(manifest), *methods.procedure(manifest)]))
    (folder / CROISSANT).write_bytes(f"{to_json(metadata, indent=1)}\n".encode())
