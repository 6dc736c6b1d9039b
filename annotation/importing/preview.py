"""What the browser shows of a check or an import, as data that can be stored."""

from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import User
from annotation.diff import Piece, diff_records, diff_text
from annotation.enums import Via
from annotation.importing.importer import ImportReport
from annotation.keys import reveal
from annotation.records import Record
from sombench_core.text import to_json

_SAMPLE_ROWS = 5
MOST_PROBLEMS = 20_000
MOST_EDITS = 200


def preview_of(report: ImportReport) -> dict[str, Any]:
    """Nothing of the bank's keys is in it: `edits_of` fetches those when they are shown."""
    layouts: dict[str, dict[str, Any]] = {}
    for part in report.parts:
        layout = layouts.setdefault(repr(sorted(part.fields.items())), {"fields": list(part.fields.items()), "of": []})
        layout["of"].append({"file": part.file, "sheet": part.sheet, "rows": part.rows})
    step = max(1, len(report.rows) // _SAMPLE_ROWS)
    return {
        **report.counts,
        "refused": report.refused,
        "batch": report.batch,
        "warnings": report.warnings,
        "problems": [asdict(problem) for problem in report.problems[:MOST_PROBLEMS]],
        "headers": list(dict.fromkeys(header for part in report.parts for header in part.headers))[:500],
        "sheets": list(dict.fromkeys(report.sheets)),
        "layouts": list(layouts.values()),
        "sample": [
            {**row.content, "place": row.sheet or row.file, "line": row.line}
            for row in report.rows[::step][:_SAMPLE_ROWS]
        ],
        "edits": [
            {
                "line": edit.row.line,
                "revision": edit.replaces,
                "content": vars(edit.scenario) | vars(edit.content),
                "meta": edit.meta,
                "revised": edit.revised,
            }
            for edit in report.edited[:MOST_EDITS]
        ],
    }


def _differences(old: Record, edit: dict[str, Any]) -> list[tuple[str, list[Piece]]]:
    # A preview that an earlier version stored says nothing of points.
    new = {"points": old["points"]} | edit["content"]
    found = diff_records({name: "" if value is None else value for name, value in old.items()}, new)
    if edit.get("meta") is not None:
        texts = (to_json(meta, sort_keys=True) for meta in (old["meta"], edit["meta"]))
        found.append((_("Extra fields (meta)"), diff_text(*texts)))
    return found


def edits_of(preview: dict[str, Any], viewer: User) -> list[tuple[int, str, bool, list[tuple[str, list[Piece]]]]]:
    """(line, question, whether it makes a new revision, differences) for each change. New revisions come first."""
    edits = sorted(preview["edits"], key=lambda edit: not edit.get("revised", True))
    olds = reveal(viewer=viewer, revision_ids=[edit["revision"] for edit in edits], via=Via.FILE)
    return [
        (edit["line"], old["question"], edit.get("revised", True), _differences(old, edit))
        for edit, old in zip(edits, olds, strict=True)
    ]
