from django.apps.registry import Apps
from django.db import migrations, models
from django.db.models import Max


def note_the_rulings_so_far(apps: Apps, schema_editor: object) -> None:
    rulings = apps.get_model("review", "Ruling").objects.values_list("project").annotate(Max("number"))
    for project_id, last in list(rulings):
        apps.get_model("releases", "Release").objects.filter(project=project_id).update(exact_errata_until=last)


class Migration(migrations.Migration):
    dependencies = [
        ("releases", "0002_seal"),
        ("review", "0004_disputes"),
    ]

    operations = [
        migrations.AddField(
            model_name="release",
            name="exact_errata_until",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(note_the_rulings_so_far, migrations.RunPython.noop),
    ]
