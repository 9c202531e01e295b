import re

from django.apps.registry import Apps
from django.db import migrations, models


def derive_full_marks(apps: Apps, schema_editor: object) -> None:
    """Read each release's total from the "Mark" line that it stored for its students.

    A release that has no such line (no students, or all erased) gets the current total.
    """
    for release in apps.get_model("marking", "Release").objects.select_related("assignment"):
        totals = (
            int(match[1])
            for lines in release.marks.values_list("lines", flat=True)
            for line in lines
            if line["title"] == "Mark" and (match := re.match(r"Out of (\d+)", line["why"]))
        )
        assignment = release.assignment
        release.full_marks = next(totals, 2 * assignment.test_marks + assignment.report_marks)
        release.save(update_fields=["full_marks"])


class Migration(migrations.Migration):
    dependencies = [
        ("marking", "0003_released_rules"),
    ]

    operations = [
        migrations.AddField(
            model_name="release",
            name="full_marks",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.RunPython(derive_full_marks, migrations.RunPython.noop),
    ]
