"""What the browser shows of a check or an import, as data that can be stored."""

from dataclasses import asdict
from typing import Any

from django.utils.translation import gettext as _

from accounts.models import User
from annotation.diff import Piece, diff_records, diff_text
from annotation.enums import Via
from annotation.importing.importer import ImportReport
from annotation.importing.parsing.rows import ImportRow
from annotation.keys import reveal
from annotation.records import Record
from annotation.turns import MOST_TURNS
from sombench_core.text import to_json

_SAMPLE_ROWS = 5
MOST_PROBLEMS = 20_000
MOST_EDITS = 200


def _sample(rows: list[ImportRow]) -> list[ImportRow]:
    """Some plain rows from all over the files, and the first episode in order."""
    plain, turns = [row for row in rows if not row.item.turn], [row for row in rows if row.item.turn]
    first = [
        row
        for row in turns
        if row.scenario.story == turns[0].scenario.story and row.ids["scenario_id"] in ("", turns[0].ids["scenario_id"])
    ]
    spread = plain[:: max(1, len(plain) // _SAMPLE_ROWS)][:_SAMPLE_ROWS]
    return spread + sorted(first, key=lambda row: row.item.turn or 0)[:MOST_TURNS]


def preview_of(report: ImportReport) -> dict[str, Any]:
    """Nothing of the bank's keys is in it: `edits_of` fetches those when they are shown."""
    layouts: dict[str, dict[str, Any]] = {}
    for part in report.parts:
        layout = layouts.setdefault(repr(sorted(part.fields.items())), {"fields": list(part.fields.items()), "of": []})
        layout["of"].append({"file": part.file, "sheet": part.sheet, "rows": part.rows})
    return {
        **report.counts,
        "turns": sum(bool(row.item.turn) for row in report.rows),
        "refused": report.refused,
        "batch": report.batch,
        "warnings": report.warnings,
        "problems": [asdict(problem) for problem in report.problems[:MOST_PROBLEMS]],
        "headers": list(dict.fromkeys(header for part in report.parts for header in part.headers))[:500],
        "sheets": list(dict.fromkeys(report.sheets)),
        "layouts": list(layouts.values()),
        "sample": [{**row.content, "place": row.sheet or row.file, "line": row.line} for row in _sample(report.rows)],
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


def _heading(record: Record) -> str:
    turn = _("Turn %(number)s") % {"number": record["turn"]} if record["turn"] else ""
    return " · ".join(filter(None, [turn, record["question"]]))


def edits_of(preview: dict[str, Any], viewer: User) -> list[tuple[int, str, bool, list[tuple[str, list[Piece]]]]]:
    """(line, question, whether it makes a new revision, differences) for each change. New revisions come first."""
    edits = sorted(preview["edits"], key=lambda edit: not edit.get("revised", True))
    olds = reveal(viewer=viewer, revision_ids=[edit["revision"] for edit in edits], via=Via.FILE)
    return [
        (edit["line"], _heading(old), edit.get("revised", True), _differences(old, edit))
        for edit, old in zip(edits, olds, strict=True)
    ]
