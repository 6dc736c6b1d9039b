from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_stored_replies"),
        ("annotation", "0005_uploads"),
        ("review", "0006_split_large_rounds"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="assignment",
            index=models.Index(
                condition=models.Q(("state", "taken_over")), fields=["member", "role", "id"], name="seats_taken_over"
            ),
        ),
    ]
