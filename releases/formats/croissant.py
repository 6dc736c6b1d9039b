"""Croissant 1.1 metadata for the dataset's Parquet files. What the lead didn't state is left out."""

from collections.abc import Iterator, Mapping
from typing import Any

from releases import methods
from releases.folders import file_entry
from releases.formats import markdown
from releases.formats.base import ExportFormat, Manifest
from releases.formats.dataset import COLUMNS, DATASET
from releases.layout import KNOWN_LICENCES, splits_in

_FILE = "croissant.json"
_TERMS = (
    "arrayShape citeAs column containedIn equivalentProperty extract field fileProperty fileObject fileSet format "
    "includes isArray isLiveDataset jsonPath key md5 parentField path recordSet references regex repeated replace "
    "samplingRate separator source subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}
_TYPES = {"integer": "sc:Integer", "boolean": "sc:Boolean"}


def _file(name: str, listed: Mapping[str, Any]) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": name,
        "name": name,
        "contentUrl": name,
        "contentSize": f"{listed['bytes']} B",
        "encodingFormat": "application/x-parquet",
        "sha256": listed["sha256"],
    }


def _record_set(split: str) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{split}/{name}",
            "name": name,
            "description": meaning,
            "dataType": _TYPES.get(kind, "sc:Text"),
            **({"isArray": True, "arrayShape": "-1"} if kind == "texts" else {}),
            "source": {"fileObject": {"@id": DATASET.format(split)}, "extract": {"column": name}},
        }
        for name, kind, meaning in COLUMNS
    ]
    return {"@type": "cr:RecordSet", "@id": split, "name": split, "key": {"@id": f"{split}/id"}, "field": fields}


class Croissant(ExportFormat):
    def finish(self, manifest: Manifest) -> None:
        about, splits = manifest["about"], splits_in(manifest)
        licence = about["licence"]
        stated = {
            "license": f"https://spdx.org/licenses/{licence}.html" if licence in KNOWN_LICENCES else licence,
            "url": about["url"],
            "creator": [{"@type": "sc:Person", "name": name} for name in about["authors"]],
        }
        description = " ".join([*methods.contents(manifest), *methods.procedure(manifest)])
        metadata = {
            "@context": _CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": "http://mlcommons.org/croissant/1.1",
            "name": manifest["project"]["slug"],
            "alternateName": manifest["project"]["name"],
            "description": f"{description} {manifest['project']['canary']}",
            "version": manifest["version"],
            "dateCreated": manifest["frozen_at"],
            # Croissant requires it, and the files can't be changed on the day when they are published.
            "datePublished": manifest["frozen_at"],
            "inLanguage": list(manifest["counts"]["language"]),
            **{name: value for name, value in stated.items() if value},
            "distribution": [_file(name, file_entry(self.path(name))) for name in map(DATASET.format, splits)],
            "recordSet": [_record_set(split) for split in splits],
        }
        self.write_json(_FILE, metadata)

    def usage(self, manifest: Manifest) -> Iterator[str]:
        yield "### datasets and Croissant"
        yield (
            '```python\nitems = datasets.load_dataset("FOLDER", split="test")\n'
            f'records = mlcroissant.Dataset("FOLDER/{_FILE}").records("test")\n```'
        )
        yield markdown.table(["column", "holds"], [(name, meaning) for name, _kind, meaning in COLUMNS])
