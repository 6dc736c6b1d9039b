"""Django accepts SQLite 3.31, and the tests run on a later one."""

import ast
import re
from pathlib import Path

from django.apps import apps

ROOT = Path(__file__).parents[2]
LATER_SQL = re.compile(r"\b(RETURNING|MATERIALIZED|IIF\(|DROP COLUMN|(RIGHT|FULL)( OUTER)? JOIN|DISTINCT FROM)")


def test_no_sql_uses_a_keyword_that_a_later_sqlite_brought():
    folders = [ROOT / name for name in ("sombench_core", *apps.app_configs)]
    found = [
        f"{file.relative_to(ROOT)}:{node.lineno}"
        for folder in folders
        for file in folder.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_bytes()))
        if isinstance(node, ast.Constant) and LATER_SQL.search(str(node.value))
    ]
    assert found == []
