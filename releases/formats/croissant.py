"""Croissant 1.1 metadata for the dataset's Parquet files. What the lead didn't state is left out."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from releases import methods
from releases.folders import file_entry
from releases.formats import markdown
from releases.formats.base import ExportFormat, Manifest
from releases.formats.dataset import COLUMNS, DATASET, EPISODES, TURN_COLUMNS
from releases.layout import KNOWN_LICENCES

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


def _record_set(set_name: str, path: str, columns: Sequence[tuple[str, str, str]]) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{set_name}/{name}",
            "name": name,
            "description": meaning,
            "dataType": _TYPES.get(kind, "sc:Text"),
            **({"isArray": True, "arrayShape": "-1"} if kind == "texts" else {}),
            "source": {"fileObject": {"@id": path}, "extract": {"column": name}},
        }
        for name, kind, meaning in columns
    ]
    return {
        "@type": "cr:RecordSet",
        "@id": set_name,
        "name": set_name,
        "key": {"@id": f"{set_name}/id"},
        "field": fields,
    }


class Croissant(ExportFormat):
    def finish(self, manifest: Manifest) -> None:
        about = manifest["about"]
        sets: list[tuple[str, str, Sequence[tuple[str, str, str]]]] = [
            *((split, DATASET.format(split), COLUMNS) for split in self.counts.splits()),
            *(
                (f"episodes_{split}", EPISODES.format(split), COLUMNS + TURN_COLUMNS)
                for split in self.counts.splits(episodes=True)
            ),
        ]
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
            "distribution": [_file(path, file_entry(self.path(path))) for _name, path, _columns in sets],
            "recordSet": [_record_set(*each) for each in sets],
        }
        self.write_json(_FILE, metadata)

    def usage(self, manifest: Manifest) -> Iterator[str]:
        yield "### datasets and Croissant"
        for split in self.counts.splits()[:1]:
            yield (
                f'```python\nitems = datasets.load_dataset("FOLDER", split="{split}")\n'
                f'records = mlcroissant.Dataset("FOLDER/{_FILE}").records("{split}")\n```'
            )
        yield markdown.table(["column", "holds"], [(name, meaning) for name, _kind, meaning in COLUMNS])
        for split in self.counts.splits(episodes=True)[:1]:
            yield (
                "The episodes are a configuration of their own, with a row a turn and five more columns. "
                "**A row isn't a question that can be asked alone.**"
            )
            yield (
                f'```python\nturns = datasets.load_dataset("FOLDER", "episodes", split="{split}")\n'
                f'records = mlcroissant.Dataset("FOLDER/{_FILE}").records("episodes_{split}")\n```'
            )
            yield markdown.table(["column", "holds"], [(name, meaning) for name, _kind, meaning in TURN_COLUMNS])
