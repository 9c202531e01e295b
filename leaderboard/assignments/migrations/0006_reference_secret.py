from typing import Any

from django.db import migrations, models

from leaderboard.assignments.models import generate_reference_secret


def generate_secrets(apps: Any, schema_editor: Any) -> None:
    """Give each assignment its own secret: `AddField` calls the default once for all rows."""
    assignments = apps.get_model("assignments", "Assignment").objects
    assignments = assignments.using(schema_editor.connection.alias)
    for pk in list(assignments.values_list("pk", flat=True)):
        assignments.filter(pk=pk).update(reference_secret=generate_reference_secret())


class Migration(migrations.Migration):
    dependencies = [
        ("assignments", "0005_joining_and_broken_rows"),
    ]

    operations = [
        migrations.AddField(
            model_name="assignment",
            name="reference_secret",
            field=models.CharField(
                default=generate_reference_secret, editable=False, max_length=32
            ),
        ),
        migrations.AddField(
            model_name="staffdata",
            name="pos_tagger_problem",
            field=models.TextField(blank=True, default=""),
        ),
        migrations.RunPython(generate_secrets, migrations.RunPython.noop),
    ]
