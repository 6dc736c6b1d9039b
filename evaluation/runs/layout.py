"""A run's folder, as an export writes it and `verify` reads it. Pure."""

from collections.abc import Mapping
from typing import Any

FORMAT, FORMAT_VERSION = "sombench-run", 1
RECORDS, REPORT, REPORT_HTML, REPORT_CSV = "records.jsonl", "report.json", "report.html", "report.csv"

# These list what is public, so that a new field is private until someone decides otherwise.
_PUBLIC = (
    *("id", "revision", "repeat", "family_id", "rewrite_of", "type", "option_count", "language"),
    *("paradigm", "perspective", "length", "variant", "split", "model_written"),
    *("outcome", "cause", "score", "reused", "served_model"),
)
_PUBLIC_IF_THERE = ("scenario_id", "turn", "confidence")
_PUBLIC_OF_A_JUDGE = ("name", "total", "scores", "reused", "served_model")


def public_record(record: Mapping[str, Any]) -> dict[str, Any]:
    """The model's answer is left out too: with a correct outcome, it would give the key away."""
    judges = [{name: judge[name] for name in _PUBLIC_OF_A_JUDGE} for judge in record["judges"]]
    names = (*_PUBLIC, *(name for name in _PUBLIC_IF_THERE if name in record))
    return {name: record[name] for name in names} | {"judges": judges}


def public_manifest(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """A trial's search words may quote an item."""
    wanted = manifest["filter"] and {name: value for name, value in manifest["filter"].items() if name != "q"}
    return {**manifest, "filter": wanted}
