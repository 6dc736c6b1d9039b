import json

from annotation.turns import TURN_FIELDS

DATASETS = """
import json, sys, datasets, huggingface_hub
card = huggingface_hub.DatasetCard.load(sys.argv[1] + "/README.md").data
loaded = {name: datasets.load_dataset(sys.argv[1], name) for name in (None, "someval", "episodes")}
rows = {name or "default": {split: list(each) for split, each in data.items()} for name, data in loaded.items()}
print(json.dumps(rows | {"licence": card.license}))
"""
CROISSANT = """
import json, sys, mlcroissant
dataset = mlcroissant.Dataset(sys.argv[1])
rows = {split: list(dataset.records(split)) for split in ("test", "dev", "episodes_test")}
facts = {"licence": dataset.metadata.license, "warnings": list(dataset.metadata.issues.warnings)}
print(json.dumps(rows | facts, default=lambda value: value.decode() if isinstance(value, bytes) else value.tolist()))
"""
FREE_FORM = ("knowledge", "origin", "meta")


def assert_same(rows, items):
    """Every field of items.jsonl is in the reader's row, unchanged. Only a turn's row has those of a turn."""
    for row, item in zip(rows, items, strict=True):
        read = row | {name: json.loads(row[name]) for name in FREE_FORM} | {"split": item["split"]}
        read["moves"] = [move or None for move in read.get("moves", ())]
        wanted = {name: value for name, value in item.items() if item["turn"] or name not in TURN_FIELDS}
        assert {name: read[name] for name in wanted} == wanted


def turns_of(release):
    return [turn for turns in release.episodes for turn in turns]


def test_datasets_loads_both_splits_of_both_configurations(release, reader):
    loaded = json.loads(reader("python", "-c", DATASETS, release.folder))
    assert loaded["licence"] == "cc-by-4.0"
    for split, items in release.splits.items():
        assert_same(loaded["default"][split], items)
        metas = [row["meta"] for row in loaded["someval"][split]]
        assert [(meta["id"], meta["canary"]) for meta in metas] == [(item["id"], release.canary) for item in items]
    assert_same(loaded["episodes"]["test"], turns_of(release))
    assert [row["meta"]["qtype"] for row in loaded["someval"]["dev"]] == ["Q1", "Q2", "Q3", "Q4"]


def test_mlcroissant_validates_the_metadata_and_reads_every_record(release, reader):
    loaded = json.loads(reader("python", "-c", CROISSANT, release.folder / "croissant.json"))
    assert loaded["licence"] == ["https://spdx.org/licenses/CC-BY-4.0.html"]
    # Nobody said how to cite it.
    assert [each for each in loaded["warnings"] if "citeAs" not in each] == []
    for split, items in (release.splits | {"episodes_test": turns_of(release)}).items():
        assert_same([{name.partition("/")[2]: value for name, value in row.items()} for row in loaded[split]], items)
