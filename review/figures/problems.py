"""How items did in their first review, by what wrote them, so that a lead knows which prompt to mend."""

import re
from collections import Counter, defaultdict
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.enums import Variant
from review.enums import Problem
from review.figures.coefficients import clustered_share
from review.figures.project_tallies import WAITS, ProjectTallies, in_taxonomy_order
from sombench_core.tables import Column, Table, Word

_COMMONEST = 3
# A voided revision isn't counted, so the one after it may be the first.
_IS_FIRST = """AND (t.number = 1 OR NOT EXISTS (
    SELECT 1 FROM annotation_itemrevision v JOIN review_tally earlier ON earlier.revision_id = v.id
    WHERE v.item_id = t.item_id AND v.number < t.number
      AND v.id NOT IN (SELECT revision_id FROM review_voidedrevision)))"""
# But a voiding undoes no repair: an item that was edited after a review didn't pass at once.
_REPAIRED = """(t.number > 1 AND EXISTS (
    SELECT 1 FROM annotation_itemrevision v JOIN review_tally earlier ON earlier.revision_id = v.id
      JOIN annotation_itemrevision later ON later.item_id = v.item_id AND later.number > v.number
    WHERE v.item_id = t.item_id AND later.number <= t.number
      AND (later.change IN ('edited', 'earlier_turn') OR later.scenario_revision_id <> v.scenario_revision_id)))"""

# (family, result, problems, how many items), of items that also share a paradigm and an origin.
_Group = tuple[str, str, str, int]


def _figures(groups: list[_Group]) -> dict[str, Any]:
    decided: dict[str, int] = defaultdict(int)
    passed: dict[str, int] = defaultdict(int)
    by_problems: dict[str, int] = defaultdict(int)
    waiting = 0
    for family, result, problems, items in groups:
        by_problems[problems] += items
        if result == "waiting":
            waiting += items
        else:
            decided[family] += items
            passed[family] += items * (result == "verified")
    named: Counter[str] = Counter()
    for problems, items in by_problems.items():
        for problem in set(re.findall(r"\w+", problems)):
            named[problem] += items
    commonest = sorted(named, key=lambda each: (-named[each], each))[:_COMMONEST]
    return {
        "decided": sum(decided.values()),
        "first_pass": sum(passed.values()),
        "first_pass_rate": clustered_share((passed[family], items) for family, items in decided.items()),
        "waiting": waiting,
        "commonest": Word(
            " ".join(commonest), " · ".join(f"{Problem(each).label} {named[each]}" for each in commonest)
        ),
        **{problem: named[problem] for problem in Problem.values},
    }


def _table(name: str, title: str, leading: list[Column], rows: list[dict[str, Any]], note: str = "") -> Table:
    columns = [
        Column("decided", _("Items decided"), "count"),
        Column("first_pass", _("Passed at once"), "count"),
        Column("first_pass_rate", _("First-pass rate"), "share", interval=True),
        Column("waiting", _("In adjudication"), "count"),
        Column("commonest", _("Commonest problems")),
        *map(Column, Problem.values),
    ]
    return Table(name, title, [*leading, *columns], rows, note)


def _kinds(overall: dict[str, Any]) -> Table:
    reviewed = overall["decided"] + overall["waiting"]
    rows = [
        {"problem": Word(each.value, each.label), "items": overall[each], "share": overall[each] / reviewed}
        for each in sorted(Problem, key=lambda each: -overall[each])
        if overall[each]
    ]
    columns = [
        Column("problem", _("Problem")),
        Column("items", _("Items"), "count"),
        Column("share", _("Share of reviewed items"), "share"),
    ]
    note = _("An item counts once for each problem that a reviewer or the adjudicator named in its first review.")
    return Table("kinds", _("Problem kinds"), columns, rows, note)


def _source_cell(source: str) -> Word:
    labels = {"person": _("Written in the editor"), "file": _("Imported, not stated")}
    return Word(None, labels.get(source, _("Not given")))


def _writer_cells(writer: str, source: str) -> dict[str, Any]:
    tags = [] if source == "model" else [_("As its file states")]
    return {"writer": Word(writer, tags=tags) if writer else _source_cell(source), "source": source}


def _prompt_cells(slug: str, prompt: str, version: str, source: str) -> dict[str, Any]:
    if prompt and source == "model":  # one of this project's, not one that a file stated
        titles = {**dict(Variant.choices), "scenario": _("New scenario"), "harden": _("Hardening")}
        name = Word(prompt, titles.get(prompt), reverse("prompt", args=[slug, prompt]))
    else:
        name = Word(prompt, tags=[_("As its file states")]) if prompt else _source_cell(source)
    return {"prompt": name, "version": version or None, "source": source}


def problem_tables(tallies: ProjectTallies) -> list[Table]:
    by_paradigm: dict[str, list[_Group]] = defaultdict(list)
    by_writer: dict[tuple[str, str], list[_Group]] = defaultdict(list)
    by_prompt: dict[tuple[str, str, str], list[_Group]] = defaultdict(list)
    result = f"CASE WHEN {_REPAIRED} THEN 'repaired' WHEN {WAITS} THEN 'waiting' ELSE result END"
    columns = f"paradigm, source, writer, prompt, prompt_version, family_id, {result}, problems, COUNT(*)"
    for row in tallies.rows(columns, f"{_IS_FIRST} GROUP BY 6, 1, 2, 3, 4, 5, 7, 8"):
        (paradigm, source, writer, prompt, version), group = row[:5], row[5:]
        by_paradigm[paradigm].append(group)
        by_writer[writer, source].append(group)
        by_prompt[prompt, version, source].append(group)

    overall = _figures([group for groups in by_paradigm.values() for group in groups])
    # The unnamed come last, and version 10 after version 9.
    writers = [
        _writer_cells(*writer) | _figures(by_writer[writer])
        for writer in sorted(by_writer, key=lambda each: (not each[0], each))
    ]
    prompts = [
        _prompt_cells(tallies.project.slug, *prompt) | _figures(by_prompt[prompt])
        for prompt in sorted(by_prompt, key=lambda each: (not each[0], each[0], len(each[1]), each))
    ]
    paradigms = [
        {"paradigm": tallies.node(code), **_figures(by_paradigm[code])}
        for code in sorted(by_paradigm, key=in_taxonomy_order)
    ]
    note = _(
        "The share of items that their first review verified, with or without adjudication. Items that wait for an "
        "adjudicator are counted apart, so the rate runs high while there are many."
    )
    prompt_columns = [Column("prompt", _("Prompt")), Column("version", _("Version")), Column("source")]
    return [
        _table("overall", _("First-pass rate"), [], [overall] if by_paradigm else [], note),
        _kinds(overall),
        _table("prompts", _("By prompt version"), prompt_columns, prompts),
        _table("writers", _("By writer model"), [Column("writer", _("Writer model")), Column("source")], writers),
        _table("paradigms", _("By paradigm"), [Column("paradigm", _("Paradigm"))], paradigms),
    ]
