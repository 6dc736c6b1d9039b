from collections import defaultdict
from datetime import timedelta
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def periods_from_seats(apps: Any, schema_editor: Any) -> None:
    """Earlier versions kept only the times of a seat's stages, so those are the actions that are known."""
    period_model = apps.get_model("review", "WorkPeriod")
    times = ("claimed_at", "checked_at", "answered_at", "finished_at", "touched_at")
    actions: dict[int, set[Any]] = defaultdict(set)
    for member_id, *moments in apps.get_model("review", "Assignment").objects.values_list("member_id", *times):
        actions[member_id].update(filter(None, moments))
    for member_id, moments in actions.items():
        periods: list[Any] = []
        for at in sorted(moments):
            if periods and at - periods[-1].ended_at <= timedelta(minutes=10):
                periods[-1].ended_at = at
            else:
                periods.append(period_model(member_id=member_id, started_at=at, ended_at=at))
        period_model.objects.bulk_create(periods)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_inbox"),
        ("review", "0010_proposed_text"),
    ]

    operations = [
        migrations.CreateModel(
            name="Deadline",
            fields=[
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.PROTECT,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="accounts.project",
                    ),
                ),
                ("day", models.DateField()),
            ],
        ),
        migrations.CreateModel(
            name="WeeklyTarget",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("week", models.DateField()),
                ("verdicts", models.PositiveIntegerField(null=True)),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.project"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="WorkPeriod",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("started_at", models.DateTimeField()),
                ("ended_at", models.DateTimeField()),
                (
                    "member",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.member",
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["member", "ended_at"], name="periods_by_end")],
            },
        ),
        migrations.RunPython(periods_from_seats, migrations.RunPython.noop),
    ]
