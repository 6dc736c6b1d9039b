"""The release format, as freezing writes it and `verify` reads it. Pure."""

import hashlib
from collections import Counter
from collections.abc import Mapping
from typing import IO, Any

FORMAT = "sombench-release"
FORMAT_VERSION = 1
MANIFEST, ITEMS, REVIEWS, TAXONOMY = "manifest.json", "items.jsonl", "reviews.jsonl", "taxonomy.json"
SIGNATURE, ERRATA = "signature.json", "errata.json"  # beside the manifest, and outside the digest
TEST, DEV = "test", "dev"
UNSPECIFIED = "unspecified"
GROUPINGS = ("type", "dimension", "perspective", "length", "variant", "language")
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


def splits_in(manifest: Mapping[str, Any]) -> list[str]:
    """Those that hold items."""
    return [split for split in (TEST, DEV) if manifest["splits"][split]]


def sha256_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while block := file.read(1 << 20):
        digest.update(block)
    return digest.hexdigest()


def rule_of(settings: Mapping[str, Any]) -> str:
    """The name, in a manifest's `verified_under`, of the rule that an outcome with these settings followed."""
    return "two_matches" if settings["require_two_matches"] else "one_match"


class Counts:
    """The manifest's figures, from the very rows that the files hold."""

    def __init__(self) -> None:
        self.by: dict[str, Counter[str]] = {name: Counter() for name in GROUPINGS}
        self.totals: Counter[str] = Counter()
        self.reviews: Counter[str] = Counter()
        self.scenarios: set[str] = set()
        self.families: set[str] = set()
        self.verified_under = {"one_match": 0, "two_matches": 0}

    def add(self, item: Mapping[str, Any], reviewed: Mapping[str, Any]) -> None:
        values = {**item, "dimension": (item["paradigm"] or "").partition(".")[0]}
        for name, counter in self.by.items():
            counter[values[name] or UNSPECIFIED] += 1
        self.scenarios.add(item["scenario_id"])
        self.families.add(item["family_id"])
        self.verified_under[rule_of(reviewed["settings"])] += 1
        self.totals.update(
            items=1,
            model_written=int(item["origin"]["model_written"]),
            adjudicated=int(len(reviewed["reviews"]) > 2),
            unsolved_blind=int(item["solved_blind"] == 0),
        )
        for review in reviewed["reviews"]:
            self.reviews.update(total=1, exposed=int(review["exposed"]), scripted=int(review["scripted"]))

    def as_manifest(self) -> dict[str, Any]:
        return {
            "counts": {
                **{name: self.totals[name] for name in ("items", "model_written", "adjudicated", "unsolved_blind")},
                "scenarios": len(self.scenarios),
                "families": len(self.families),
                **{name: dict(sorted(counter.items())) for name, counter in self.by.items()},
            },
            "reviews": {name: self.reviews[name] for name in ("total", "exposed", "scripted")},
        }
