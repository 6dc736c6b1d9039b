"""Checking a folder, a zip, a receipt or a disclosure, whichever a path holds."""

import zipfile
import zlib
from importlib.resources.abc import Traversable
from pathlib import Path

from evaluation.reports.csv_check import csv_differences
from evaluation.runs import layout as run_format
from evaluation.runs.verify import verify_run
from releases.folders import Verification, format_of
from releases.layout import MALFORMED
from releases.signing import receipts
from releases.signing.signatures import check_signed
from releases.verify import verify_release

_LARGEST_DOCUMENT = 100 << 20  # the receipt of over a million items


def _document(path: Path) -> receipts.Document:
    with path.open("rb") as file:
        return receipts.read_document(file.read(_LARGEST_DOCUMENT))


def _verify_folder(folder: Traversable, digest: str, public_key: str) -> Verification:
    is_run = format_of(folder) == run_format.FORMAT
    result = (verify_run if is_run else verify_release)(folder, digest)
    result.kind = "run" if is_run else "release"
    if is_run and result.report and not result.differences:
        result.differences += csv_differences(folder, result)
    if result.manifest:
        check_signed(folder, result, public_key)
    return result


def _verify_folder_or_zip(path: Path, digest: str, public_key: str) -> Verification:
    if path.is_dir():
        return _verify_folder(path, digest, public_key)
    try:
        with zipfile.ZipFile(path) as archive:
            return _verify_folder(zipfile.Path(archive), digest, public_key)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError):
        return Verification(differences=[f"{path} is neither a folder nor a readable zip file, receipt or disclosure."])


def _is_of(result: Verification, receipt: Verification) -> bool:
    try:
        if result.kind == "run":
            return result.manifest["release"]["digest"] == receipt.digest
        return (result.digest, receipts.public_facts(result.manifest)) == (receipt.digest, receipt.manifest)
    except MALFORMED:
        return False


def verify(path: Path, *, digest: str = "", public_key: str = "", receipt: Path | None = None) -> Verification:
    document = {} if path.is_dir() or zipfile.is_zipfile(path) else _document(path)
    if document.get("format") == receipts.DISCLOSURE:
        if receipt is None:
            return Verification(kind="disclosure", differences=["Alone it proves nothing. Give --receipt FILE."])
        result = receipts.check_disclosure(document, _document(receipt), digest=digest, public_key=public_key)
        result.kind = "disclosure"
        return result
    if document:
        result = receipts.check_receipt(document, digest=digest, public_key=public_key)
        result.kind = "receipt"
    else:
        result = _verify_folder_or_zip(path, digest, public_key)
    if receipt and result.manifest:
        published = receipts.check_receipt(_document(receipt), public_key=public_key)
        result.differences += [f"{receipt}: {fault}" for fault in published.differences]
        if published.manifest and not _is_of(result, published):
            result.differences.append(f"{receipt} is the receipt of another release, or states other figures.")
    return result
