"""The columns of a who-knows-what table. An imported one may have its own."""

from django.utils.translation import gettext_lazy as _

_USUAL = {"who": _("Who"), "knows": _("Knows or believes"), "how": _("How they came to")}


def knowledge_columns(rows: list[dict[str, str]]) -> list[str]:
    """PostgreSQL doesn't keep the order of an object's keys, so it is fixed here."""
    present = {column for row in rows for column in row}
    return [column for column in _USUAL if column in present] + sorted(present - _USUAL.keys())


def knowledge_heading(column: str) -> str:
    return str(_USUAL.get(column, column))
