from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def find_last_numbers(apps: Any, schema_editor: Any) -> None:
    for study in apps.get_model("annotations", "Study").objects.all():
        tables = (study.item_rows, study.dropped_rows)
        study.last_number = max(rows.aggregate(last=models.Max("number"))["last"] or 0 for rows in tables)
        study.save(update_fields=["last_number"])


class Migration(migrations.Migration):
    dependencies = [
        ("annotations", "0003_lease_origin"),
    ]

    operations = [
        migrations.CreateModel(
            name="Attempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "counter",
                    models.CharField(
                        db_index=True, help_text="A keyed digest of whose limit it is.", max_length=64
                    ),
                ),
                ("expires_at", models.DateTimeField()),
            ],
        ),
        migrations.AddField(
            model_name="study",
            name="last_number",
            field=models.IntegerField(default=0, help_text="Of its items, controls and dropped items."),
        ),
        migrations.AddField(
            model_name="study",
            name="storing_since",
            field=models.DateTimeField(help_text="Set while it may have such rows.", null=True),
        ),
        migrations.AlterField(
            model_name="droppeditem",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="dropped_rows",
                to="annotations.study",
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="item_rows",
                to="annotations.study",
            ),
        ),
        migrations.AlterField(
            model_name="task",
            name="study",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="task_rows",
                to="annotations.study",
            ),
        ),
        migrations.RunPython(find_last_numbers, migrations.RunPython.noop),
    ]
