from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0014_keep_guidelines_before_episodes"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="later_ids",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="assignment",
            name="later_left_out",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="exercisescenario",
            name="later_ids",
            field=models.JSONField(null=True),
        ),
    ]
