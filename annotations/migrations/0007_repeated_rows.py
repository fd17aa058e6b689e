from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotations", "0006_rounds")]

    operations = [
        migrations.AddField(
            model_name="studyfile",
            name="repeats",
            field=models.IntegerField(default=0, help_text="Rows that are merged into an earlier one."),
        ),
    ]
