from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("evaluation", "0004_withdrawn_and_corrected_runs"),
    ]

    operations = [
        migrations.AddField(
            model_name="result",
            name="turn",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="result",
            name="confidence",
            field=models.FloatField(null=True),
        ),
    ]
