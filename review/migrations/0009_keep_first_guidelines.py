from importlib.resources import files
from typing import Any

from django.db import migrations


def keep_version_0(apps: Any, schema_editor: Any) -> None:
    """Reviews name version 0, so in a project that exists it must go on meaning the text that was shipped then."""
    folder = files("review") / "data" / "0.1.0"
    text = {language: (folder / f"guidelines.{language}.md").read_text("utf-8").strip() for language in ("zh", "en")}
    for project in apps.get_model("accounts", "Project").objects.all():
        apps.get_model("review", "Guidelines").objects.create(
            project=project, version=0, text=text, created_at=project.created_at
        )


class Migration(migrations.Migration):
    dependencies = [("review", "0008_flags_in_review")]

    operations = [migrations.RunPython(keep_version_0, migrations.RunPython.noop)]
