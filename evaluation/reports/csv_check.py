"""Checking a run's report.csv against the report that its records give."""

import csv
import io
import math
from collections.abc import Iterator
from importlib.resources.abc import Traversable

from evaluation.reports.standalone import report_csv
from evaluation.runs.layout import REPORT_CSV
from releases.folders import Verification
from releases.layout import MALFORMED
from sombench_core.text import printable


def _lines(text: str) -> list[list[str]]:
    return list(csv.reader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def _agree(stated: str, found: str) -> bool:
    """Up to rounding, which may differ between machines."""
    try:
        return stated == found or math.isclose(float(stated), float(found), abs_tol=1e-9)
    except ValueError:
        return False


def _differences(stated: list[list[str]], found: list[list[str]]) -> Iterator[str]:
    header = found[0]
    if stated[:1] != [header] or list(map(len, stated)) != list(map(len, found)):
        yield f"{REPORT_CSV} doesn't have the rows and columns that the records give."
        return
    for number, rows in enumerate(zip(stated, found, strict=True), 1):
        for name, *cells in zip(header, *rows, strict=True):
            # A label is in the exporter's language, and in the words of their version.
            if name != "label" and not _agree(*cells):
                said, given = (printable(cell, 60) or "empty" for cell in cells)
                yield f"{REPORT_CSV}, row {number}: {name} is {said}, and the records give {given}."


def csv_differences(folder: Traversable, finding: Verification) -> list[str]:
    if REPORT_CSV not in finding.manifest["files"]:
        return []
    try:
        stated = (folder / REPORT_CSV).read_bytes().decode()
        return list(_differences(_lines(stated), _lines(report_csv(finding.manifest, finding.report))))
    except (*MALFORMED, csv.Error):
        return [f"{REPORT_CSV} can't be recomputed: it or the manifest lacks a field."]
