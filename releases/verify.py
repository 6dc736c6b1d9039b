"""Checking a release's folder, or its zip, with no database and no network."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from itertools import zip_longest
from pathlib import Path
from typing import Any

from annotation.vocabulary import ItemType, Status
from releases.format import FORMAT, FORMAT_VERSION, ITEMS, MANIFEST, REVIEWS, TAXONOMY, Counts, sha256_of
from review.outcome import Opinion, adjudicated, decide
from review.vocabulary import Reason
from sombench_core.text import printable

_LEFT_BY_THE_SYSTEM = {".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", ".git", ".gitattributes"}
_MALFORMED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)


@dataclass
class Finding:
    digest: str = ""
    manifest: dict[str, Any] = field(default_factory=dict)
    differences: list[str] = field(default_factory=list)


def _walk(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir():
        if entry.name not in _LEFT_BY_THE_SYSTEM:
            yield from _walk(entry, f"{prefix}{entry.name}/") if entry.is_dir() else [(prefix + entry.name, entry)]


def check_files(folder: Traversable, *, digest: str = "") -> Finding:
    """The manifest against the files' bytes."""
    if not (folder / MANIFEST).is_file():
        return Finding(differences=[f"{MANIFEST} is missing."])
    data = (folder / MANIFEST).read_bytes()
    finding = Finding(hashlib.sha256(data).hexdigest())
    if digest and digest.lower() != finding.digest:
        finding.differences.append(f"{MANIFEST} has the digest {finding.digest}, not {digest}.")
    try:
        manifest = json.loads(data)
        if manifest["format"] != FORMAT or manifest["format_version"] != FORMAT_VERSION:
            finding.differences.append(f"{MANIFEST} is of a format that this version of sombench doesn't know.")
            return finding
        listed = {name: (entry["sha256"], entry["bytes"]) for name, entry in manifest["files"].items()}
    except _MALFORMED:
        finding.differences.append(f"{MANIFEST} can't be read as a release's manifest.")
        return finding
    finding.manifest = manifest
    # Only files found by walking are opened, so a manifest can't point outside its folder.
    present = {name: entry for name, entry in _walk(folder) if name != MANIFEST}
    for name in sorted({*listed, *present, ITEMS, REVIEWS, TAXONOMY}):
        if name not in present or not present[name].is_file():
            finding.differences.append(f"{printable(name)} is missing.")
        elif name not in listed:
            finding.differences.append(f"{printable(name)} isn't listed in the manifest.")
        else:
            with present[name].open("rb") as file:
                if (sha256_of(file), file.tell()) != listed[name]:
                    finding.differences.append(f"{printable(name)} differs from its SHA-256 or size in the manifest.")
    return finding


def _fault_of(item: dict[str, Any], reviewed: dict[str, Any]) -> str:
    """Why these reviews don't verify this item, if they don't."""
    reviews = reviewed["reviews"]
    if (item["id"], item["revision"]) != (reviewed["id"], reviewed["revision"]):
        return "the reviews are of another item or revision"
    if [review["role"] for review in reviews] not in (["reviewer"] * 2, ["reviewer"] * 2 + ["adjudicator"]):
        return "it hasn't two reviews and at most one adjudication"
    if len({review["reviewer"] for review in reviews}) < len(reviews):
        return "one person reviewed it twice"
    if item["type"] != ItemType.OPEN and any(each["matched"] != (each["answer"] == item["answer"]) for each in reviews):
        return "its key isn't the one that was reviewed"
    if item["solved_blind"] != sum(review["matched"] for review in reviews):
        return "solved_blind isn't what its reviews say"
    first, second = (
        Opinion(each["verdict"], each["matched"], False in (each["coherent"], each["boundaries_clear"]))
        for each in reviews[:2]
    )
    result, _reason = decide(
        first,
        second,
        require_two_matches=reviewed["settings"]["require_two_matches"],
        abandoned_miss=reviewed["reason"] == Reason.ABANDONED_MISS,
    )
    if result == Status.IN_ADJUDICATION and reviews[2:]:
        result = adjudicated(reviews[2]["verdict"])
    return "" if result == Status.VERIFIED else "its reviews don't verify it"


def _check_contents(folder: Traversable, manifest: dict[str, Any]) -> Iterator[str]:
    counts, seen = Counts(), set()
    with (folder / ITEMS).open("rb") as items, (folder / REVIEWS).open("rb") as reviews:
        for line, pair in enumerate(zip_longest(items, reviews), 1):
            try:
                item, reviewed = map(json.loads, pair)
                fault = "it is there twice" if item["id"] in seen else _fault_of(item, reviewed)
                seen.add(item["id"])
                counts.add(item, reviewed)
            except _MALFORMED:
                fault = f"it, or the same line of {REVIEWS}, is missing or can't be read"
            if fault:
                yield f"{ITEMS}, line {line}: {fault}."
    for section, figures in counts.as_manifest().items():
        stated = manifest.get(section)
        for name, figure in figures.items():
            if not isinstance(stated, dict) or stated.get(name) != figure:
                yield f"{MANIFEST}: {section}.{name} isn't what the files hold, which is {printable(str(figure))}."
    try:
        funnel = manifest["funnel"]
        adds_up = funnel["verified"] == funnel["first_pass"] + funnel["revised"] == len(seen) > 0
        adds_up &= funnel["candidates"] == funnel["verified"] + funnel["discarded"] + funnel["pending"]
    except _MALFORMED:
        adds_up = False
    if not adds_up:
        yield f"{MANIFEST}: the funnel doesn't add up to the items."


def verify(path: Path, *, digest: str = "") -> Finding:
    if path.is_dir():
        return _verify(path, digest)
    try:
        with zipfile.ZipFile(path) as archive:
            return _verify(zipfile.Path(archive), digest)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return Finding(differences=[f"{path} is neither a folder nor a readable zip file."])


def _verify(folder: Traversable, digest: str) -> Finding:
    finding = check_files(folder, digest=digest)
    if finding.manifest and (folder / ITEMS).is_file() and (folder / REVIEWS).is_file():
        finding.differences += _check_contents(folder, finding.manifest)
    return finding
