"""The release format, as freezing writes it and `verify` reads it. Pure."""

from collections import Counter
from collections.abc import Mapping
from typing import Any, NamedTuple

from review.enums import Reason

FORMAT = "sombench-release"
FORMAT_VERSION = 1
MANIFEST, ITEMS, REVIEWS, TAXONOMY = "manifest.json", "items.jsonl", "reviews.jsonl", "taxonomy.json"
SIGNATURE, ERRATA = "signature.json", "errata.json"  # beside the manifest, and outside the digest
TEST, DEV = "test", "dev"
UNSPECIFIED = "unspecified"
GROUPINGS = ("type", "dimension", "perspective", "length", "variant", "language")
MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)  # raised by JSON of the wrong shape
# SPDX names that the Hugging Face Hub knows too, in lower case. Any other licence is kept as it was written.
KNOWN_LICENCES = (
    *("CC-BY-4.0", "CC-BY-SA-4.0", "CC-BY-NC-4.0", "CC-BY-NC-SA-4.0", "CC-BY-ND-4.0", "CC-BY-NC-ND-4.0"),
    *("CC0-1.0", "Apache-2.0", "MIT"),
)


class Layout(NamedTuple):
    """What a folder must be: a release's or a run's."""

    format: str
    version: int
    required: tuple[str, ...]


LAYOUT = Layout(FORMAT, FORMAT_VERSION, (ITEMS, REVIEWS, TAXONOMY))


def splits_in(manifest: Mapping[str, Any]) -> list[str]:
    """Those that hold items."""
    return [split for split in (TEST, DEV) if manifest["splits"][split]]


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
        self.turns: Counter[str] = Counter()  # by episode
        self.verified_under = {"one_match": 0, "two_matches": 0}
        self.flag_rule = {"items": 0, "adjudicated": 0}

    def add(self, item: Mapping[str, Any], reviewed: Mapping[str, Any]) -> None:
        values = {**item, "dimension": (item["paradigm"] or "").partition(".")[0]}
        for name, counter in self.by.items():
            counter[values[name] or UNSPECIFIED] += 1
        self.scenarios.add(item["scenario_id"])
        self.families.add(item["family_id"])
        if item.get("turn"):
            self.turns[item["scenario_id"]] += 1
        self.verified_under[rule_of(reviewed["settings"])] += 1
        if reviewed["settings"].get("adjudicate_flagged"):  # which outcomes of 0.1.0 don't name
            self.flag_rule["items"] += 1
            self.flag_rule["adjudicated"] += reviewed["reason"] == Reason.FLAGGED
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
                # Releases from before episodes don't state these.
                **({"episodes": len(self.turns), "turns": self.turns.total()} if self.turns else {}),
                **{name: dict(sorted(counter.items())) for name, counter in self.by.items()},
            },
            "reviews": {name: self.reviews[name] for name in ("total", "exposed", "scripted")},
        }
