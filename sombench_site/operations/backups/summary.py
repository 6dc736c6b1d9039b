"""What `backup` and `restore` say of a backup."""

from typing import Any

from sombench_site.operations.backups.archive import Manifest

_COUNTED = {
    "users": "accounts_user",
    "projects": "accounts_project",
    "items": "annotation_item",
    "reviews": "review_review",
    "releases": "releases_release",
}


def is_empty(manifest: Manifest) -> bool:
    facts = summary(manifest)[0]
    return not facts.get("users") and not facts.get("projects")


def summary(manifest: Manifest) -> tuple[dict[str, Any], str]:
    counts = {name: manifest.tables[table].rows for name, table in _COUNTED.items() if table in manifest.tables}
    text = ", ".join(f"{name} {count:,}" for name, count in counts.items())
    return {"created_at": manifest.created_at.isoformat(), **counts}, text
