"""Writing the tallies: as each seat finishes, and after a migration for reviews that are older than the tables."""

from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction

from annotation.item_types import JUDGED_TYPES
from review.models import Assignment, Reading, Tally, TurnAnswer
from sombench_core.db import placeholders, query


def _json_text(column: str, *path: str) -> str:
    if connection.vendor == "sqlite":
        return f"CAST(json_extract({column}, '$.{'.'.join(path)}') AS TEXT)"
    return f"({column} #>> '{{{','.join(path)}}}')"


def _origin(name: str) -> str:
    return f"COALESCE({_json_text('original.origin', name)}, {_json_text('original.origin', 'stated', name)}, '')"


def _joins(join: str, who: str) -> str:
    return f"""{join} review_review {who}_r ON {who}_r.answer_id = o.{who}_id
        {join} review_answer {who}_n ON {who}_n.id = o.{who}_id
        {join} review_assignment {who}_a ON {who}_a.id = {who}_n.assignment_id"""


def _insert_tallies(where: str) -> str:
    everyone = ("first", "second", "adjudication")
    columns = {
        "revision_id": "v.id",
        "number": "v.number",
        "project_id": "i.project_id",
        "item_id": "i.id",
        "scenario_id": "i.scenario_id",
        "family_id": "i.family_id",
        "type": "v.type",
        "paradigm": "COALESCE(p.code, '')",
        "perspective": "story.perspective",
        "length": "story.length",
        "language": "story.language",
        "variant": "s.variant",
        "model_written": "v.model_written",
        "source": _origin("kind"),
        "writer": _origin("model"),
        "prompt": _origin("prompt"),
        "prompt_version": _origin("prompt_version"),
        "result": "o.result",
        "adjudicator": "adjudication_a.member_id",
        "adjudicator_matched": "COALESCE(adjudication_r.matched, FALSE)",
        "problems": " || ".join(f"COALESCE(CAST({who}_r.problems AS TEXT), '')" for who in everyone),
        "exposed": " + ".join(f"CASE WHEN {who}_a.exposed THEN 1 ELSE 0 END" for who in everyone),
    }
    judged = ", ".join(f"'{code}'" for code in JUDGED_TYPES)
    for who in ("first", "second"):
        columns |= {
            f"{who}_member": f"{who}_a.member_id",
            f"{who}_verdict": f"{who}_r.verdict",
            f"{who}_answer": f"CASE WHEN v.type IN ({judged}) THEN '' ELSE CAST({who}_n.given AS TEXT) END",
            f"{who}_matched": f"{who}_r.matched",
        }
    adjudicated = ("result", "adjudicator", "adjudicator_matched", "problems", "exposed")
    return f"""
        INSERT INTO review_tally ({", ".join(columns)}) SELECT {", ".join(columns.values())}
        FROM review_outcome o JOIN annotation_itemrevision v ON v.id = o.revision_id
          JOIN annotation_item i ON i.id = v.item_id JOIN annotation_scenario s ON s.id = i.scenario_id
          JOIN annotation_itemrevision original ON original.item_id = i.id AND original.number = 1
          JOIN annotation_scenariorevision story ON story.id = v.scenario_revision_id
          {_joins("JOIN", "first")} {_joins("JOIN", "second")} {_joins("LEFT JOIN", "adjudication")}
          LEFT JOIN annotation_taxonomynode p ON p.id = v.paradigm_id
        WHERE {where} AND o.id = (SELECT MAX(id) FROM review_outcome WHERE revision_id = o.revision_id)
        ON CONFLICT (revision_id) DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in adjudicated)}"""


def _insert_readings(where: str) -> str:
    def asked(answers: str) -> str:
        return f"""(
            SELECT SUM(LENGTH(v.event) + LENGTH(v.question) + LENGTH(CAST(v.options AS TEXT)))
            FROM {answers} n JOIN annotation_itemrevision v ON v.id = n.revision_id WHERE n.assignment_id = a.id)"""

    # Replayed turns took time to read too.
    return f"""
        INSERT INTO review_reading (assignment_id, characters, language)
        SELECT a.id, LENGTH(story.story) + COALESCE({asked("review_turnanswer")}, {asked("review_answer")}, 0),
          story.language
        FROM review_assignment a JOIN review_round r ON r.id = a.round_id
          JOIN annotation_scenariorevision story ON story.id = r.scenario_revision_id
        WHERE {where} ON CONFLICT DO NOTHING"""


def tally_seat(finished: Assignment) -> None:
    query(_insert_readings("a.id = %(seat)s"), {"seat": finished.pk})


def tally_outcomes(revision_ids: Sequence[str]) -> None:
    listed, ids = placeholders(revision_ids)
    query(_insert_tallies(f"o.revision_id IN ({listed})"), ids)


def fill_missing(**kwargs: Any) -> None:
    """Runs after every `migrate`, even one that stopped before these tables were made."""
    if not {model._meta.db_table for model in (Tally, Reading, TurnAnswer)} <= set(
        connection.introspection.table_names()
    ):
        return
    tallied = "SELECT 1 FROM review_tally t WHERE t.revision_id = o.revision_id AND t.result = o.result"
    measured = "SELECT 1 FROM review_reading WHERE assignment_id = a.id"
    with transaction.atomic():
        query(_insert_tallies(f"NOT EXISTS ({tallied})"), {})
        query(_insert_readings(f"a.state = 'done' AND a.purpose = 'review' AND NOT EXISTS ({measured})"), {})
