"""A folder whose manifest lists its files' hashes, as releases and runs have. Pure."""

import hashlib
import io
import json
import re
import tempfile
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import IO, Any, cast

from releases.layout import ERRATA, MALFORMED, MANIFEST, SIGNATURE, Layout
from sombench_core.text import printable

_LEFT_BY_THE_SYSTEM = {".DS_Store", "Thumbs.db", "desktop.ini", "__MACOSX", ".git", ".gitattributes"}
# Python's compiled files, Inspect's logs, and the Hugging Face client's notes on a download.
_LEFT_BY_A_READER = re.compile(r"(.*/)?(__pycache__/[^/]+\.pyc|logs/[^/]+\.eval)|\.cache/huggingface/.*")


@dataclass
class Verification:
    """What `sombench verify` found. It passed if there are no `differences`."""

    digest: str = ""
    manifest: dict[str, Any] = field(default_factory=dict)
    differences: list[str] = field(default_factory=list)
    report: dict[str, Any] = field(default_factory=dict)  # a run's, as recomputed
    item: dict[str, Any] = field(default_factory=dict)  # a disclosure's
    kind: str = "release"  # or run, receipt, disclosure
    signer: str = ""  # the public key of its signature, if that is valid
    signed_at: str = ""
    skipped: list[str] = field(default_factory=list)  # files that the digest doesn't cover


def _walk(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, Traversable]]:
    for entry in folder.iterdir():
        if entry.name not in _LEFT_BY_THE_SYSTEM:
            yield from _walk(entry, f"{prefix}{entry.name}/") if entry.is_dir() else [(prefix + entry.name, entry)]


def check_files(folder: Traversable, layout: Layout, *, digest: str = "") -> Verification:
    """Compare the files with the hashes and sizes in the manifest."""
    if not (folder / MANIFEST).is_file():
        return Verification(differences=[f"{MANIFEST} is missing."])
    data = (folder / MANIFEST).read_bytes()
    result = Verification(hashlib.sha256(data).hexdigest())
    if digest and digest.lower() != result.digest:
        result.differences.append(f"{MANIFEST} has the digest {result.digest}, not {digest}.")
    try:
        manifest = json.loads(data)
        if (manifest["format"], manifest["format_version"]) != (layout.format, layout.version):
            result.differences.append(f"{MANIFEST} is of a format that this version of sombench doesn't know.")
            return result
        listed = {name: {key: entry[key] for key in ("sha256", "bytes")} for name, entry in manifest["files"].items()}
    except MALFORMED:
        result.differences.append(f"{MANIFEST} can't be read as a manifest.")
        return result
    result.manifest = manifest
    # Only files found by walking are opened, so a manifest can't point outside its folder.
    present = {name: entry for name, entry in _walk(folder) if name not in (MANIFEST, SIGNATURE)}
    unlisted = sorted(set(present).difference(listed))
    result.skipped = [name for name in unlisted if name == ERRATA or _LEFT_BY_A_READER.fullmatch(name)]
    for name in sorted({*listed, *present, *layout.required}.difference(result.skipped)):
        if name not in present or not present[name].is_file():
            result.differences.append(f"{printable(name)} is missing.")
        elif name not in listed:
            result.differences.append(f"{printable(name)} isn't listed in the manifest.")
        elif file_entry(present[name]) != listed[name]:
            result.differences.append(f"{printable(name)} differs from its SHA-256 or size in the manifest.")
    return result


def file_entry(path: Traversable) -> dict[str, Any]:
    with path.open("rb") as file:
        digest = hashlib.file_digest(cast(io.BufferedReader, file), "sha256")
        return {"sha256": digest.hexdigest(), "bytes": file.tell()}


def listing(folder: Path) -> dict[str, dict[str, Any]]:
    """The manifest's `files`."""
    found = sorted(_walk(folder), key=lambda each: each[0])
    return {name: file_entry(entry) for name, entry in found if name != SIGNATURE}


def format_of(folder: Traversable) -> str:
    """Empty if it has no readable manifest."""
    try:
        return str(json.loads((folder / MANIFEST).read_bytes())["format"])
    except (OSError, *MALFORMED):
        return ""


def zipped(folder: Path, names: Iterable[str], extra: Mapping[str, bytes] | None = None) -> IO[bytes]:
    """A temporary zip of the named files and of `extra`. It is deleted when it is closed."""
    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.write(folder / name, name)
        for name, data in (extra or {}).items():
            archive.writestr(name, data)
    file.seek(0)
    return file
