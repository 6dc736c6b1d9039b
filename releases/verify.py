"""Checking a release's folder with no database and no network."""

import json
from collections import Counter
from collections.abc import Iterator
from importlib.resources.abc import Traversable
from itertools import zip_longest
from typing import Any

from annotation.enums import Status
from annotation.item_types import type_rules, unknown_type
from releases.folders import Verification, check_files
from releases.layout import DEV, ITEMS, LAYOUT, MALFORMED, MANIFEST, REVIEWS, TEST, Counts
from releases.verify_episodes import Episodes, fault_of_turn
from review.enums import Reason
from review.rounds.outcome import Opinion, adjudicated, decide
from sombench_core.text import printable


def _fault_of(item: dict[str, Any], reviewed: dict[str, Any]) -> str:
    """Why these reviews don't verify this item, if they don't."""
    reviews = reviewed["reviews"]
    if (item["id"], item["revision"]) != (reviewed["id"], reviewed["revision"]):
        return "the reviews are of another item or revision"
    if [review["role"] for review in reviews] not in (["reviewer"] * 2, ["reviewer"] * 2 + ["adjudicator"]):
        return "it hasn't two reviews and at most one adjudication"
    if len({review["reviewer"] for review in reviews}) < len(reviews):
        return "one person reviewed it twice"
    if any(review["reviewer"] in reviewed.get("proposers", ()) for review in reviews):
        return "someone reviewed the text that they had proposed"
    if fault := unknown_type(item["type"]):
        return fault
    rules, key = type_rules(item["type"]), item["answer"]
    if not rules.is_judged and any(each["matched"] != rules.matches(each["answer"], key) for each in reviews):
        return "its key isn't the one that was reviewed"
    if item["solved_blind"] != sum(review["matched"] for review in reviews):
        return "solved_blind isn't what its reviews say"
    first, second = (
        Opinion(each["verdict"], each["matched"], False in (each["coherent"], each["boundaries_clear"]))
        for each in reviews[:2]
    )
    flagged = reviewed["reason"] == Reason.FLAGGED
    if flagged and not reviewed["settings"].get("adjudicate_flagged"):
        return "it went to an adjudicator for a flag, which its settings don't provide for"
    result, _reason = decide(
        first,
        second,
        require_two_matches=reviewed["settings"]["require_two_matches"],
        abandoned_miss=reviewed["reason"] == Reason.ABANDONED_MISS,
        flagged=flagged,
    )
    if result == Status.IN_ADJUDICATION and reviews[2:]:
        result = adjudicated(reviews[2]["verdict"])
    return "" if result == Status.VERIFIED else "its reviews don't verify it"


def _splits_hold(manifest: dict[str, Any], found: Counter[tuple[str, str]]) -> bool:
    """`found` counts items by split and family. A release frozen before there were splits is all test."""
    try:
        stated = manifest.get("splits", {TEST: found.total(), DEV: 0, "dev_families": []})
        dev = set(stated["dev_families"])
        sizes = {name: sum(count for (split, _family), count in found.items() if split == name) for name in (TEST, DEV)}
        placed = all(split == (DEV if family in dev else TEST) for split, family in found)
        return placed and all(stated[name] == size for name, size in sizes.items())
    except MALFORMED:
        return False


def _check_contents(folder: Traversable, manifest: dict[str, Any]) -> Iterator[str]:
    counts, seen, splits = Counts(), set(), Counter[tuple[str, str]]()
    episodes = Episodes()
    with (folder / ITEMS).open("rb") as items, (folder / REVIEWS).open("rb") as reviews:
        for line, pair in enumerate(zip_longest(items, reviews), 1):
            try:
                item, reviewed = map(json.loads, pair)
                fault = "it is there twice" if item["id"] in seen else _fault_of(item, reviewed) or fault_of_turn(item)
                seen.add(item["id"])
                counts.add(item, reviewed)
                splits[item.get("split", TEST), item["family_id"]] += 1
                episodes.add(item, line)
            except MALFORMED:
                fault = f"it, or the same line of {REVIEWS}, is missing or can't be read"
            if fault:
                yield f"{ITEMS}, line {line}: {fault}."
    yield from (f"{ITEMS}, line {line}: {fault}." for line, fault in episodes.faults())
    if (
        not counts.turns
        and isinstance(stated := manifest.get("counts"), dict)
        and stated.keys() & {"episodes", "turns"}
    ):
        yield f"{MANIFEST}: it counts episodes, and the files hold none."
    for section, figures in counts.as_manifest().items():
        stated = manifest.get(section)
        for name, figure in figures.items():
            if not isinstance(stated, dict) or stated.get(name) != figure:
                yield f"{MANIFEST}: {section}.{name} isn't what the files hold, which is {printable(str(figure))}."
    # Releases of 0.1.0 don't state it.
    if manifest.get("verified_under", counts.verified_under) != counts.verified_under:
        yield f"{MANIFEST}: verified_under isn't what the files hold, which is {counts.verified_under}."
    if manifest.get("flag_rule", Counts().flag_rule) != counts.flag_rule:
        yield f"{MANIFEST}: flag_rule isn't what the files hold, which is {counts.flag_rule}."
    try:
        funnel = manifest["funnel"]
        adds_up = funnel["verified"] == funnel["first_pass"] + funnel["revised"] == len(seen) > 0
        adds_up &= funnel["candidates"] == funnel["verified"] + funnel["discarded"] + funnel["pending"]
    except MALFORMED:
        adds_up = False
    if not adds_up:
        yield f"{MANIFEST}: the funnel doesn't add up to the items."
    if not _splits_hold(manifest, splits):
        yield f"{MANIFEST}: the splits aren't those of the items, or a family is in both."


def verify_release(folder: Traversable, digest: str = "") -> Verification:
    result = check_files(folder, LAYOUT, digest=digest)
    if result.manifest and (folder / ITEMS).is_file() and (folder / REVIEWS).is_file():
        result.differences += _check_contents(folder, result.manifest)
    return result
