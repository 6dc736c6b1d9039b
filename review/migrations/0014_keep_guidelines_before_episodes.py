from importlib.resources import files
from typing import Any

from django.db import migrations


def keep_version_0(apps: Any, schema_editor: Any) -> None:
    """The shipped text gains a section on episodes, and version 0 must go on meaning what reviewers read."""
    folder = files("review") / "data" / "before-episodes"
    text = {language: (folder / f"guidelines.{language}.md").read_text("utf-8").strip() for language in ("zh", "en")}
    for project in apps.get_model("accounts", "Project").objects.exclude(guidelines__version=0):
        apps.get_model("review", "Guidelines").objects.create(
            project=project, version=0, text=text, created_at=project.created_at
        )


class Migration(migrations.Migration):
    dependencies = [("review", "0013_turns")]

    operations = [migrations.RunPython(keep_version_0, migrations.RunPython.noop)]
