"""A project's own row and its settings."""

import re
import uuid
from typing import Any

from django.db import IntegrityError, transaction
from django.utils.translation import gettext as _

from accounts import audit
from accounts.enums import Action
from accounts.models import Project, User
from sombench_core.errors import Invalid
from sombench_core.text import clean_text

REVIEW_SETTINGS = ("require_two_matches", "adjudicate_flagged", "allow_exposed", "lease_minutes", "active_hours")


def add_project(*, slug: str, name: str, language: str, actor: User | None) -> Project:
    """The row alone. `annotation.projects.create_project` also gives it a taxonomy."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,49}", slug):
        raise Invalid({"slug": _("Use up to 50 lower-case letters, digits, hyphens or underscores.")})
    name = clean_text(name, "name", limit=100) or slug
    try:
        with transaction.atomic():
            project = Project.objects.create(
                slug=slug, name=name, language=language, canary=f"SoMBench canary GUID {uuid.uuid4()}"
            )
            audit.record(Action.PROJECT_CREATED, actor=actor, project=project, target=slug)
    except IntegrityError:
        raise Invalid({"slug": _("A project with this short name exists.")}) from None
    return project


def review_settings(project: Project) -> dict[str, Any]:
    return {name: getattr(project, name) for name in REVIEW_SETTINGS}


@transaction.atomic
def change_settings(*, project: Project, actor: User | None, **values: Any) -> None:
    changed = {name: value for name, value in values.items() if getattr(project, name) != value}
    if changed:
        for name, value in changed.items():
            setattr(project, name, value)
        project.save(update_fields=list(changed))
        audit.record(Action.SETTINGS_CHANGED, actor=actor, project=project, target=project.slug, **changed)
