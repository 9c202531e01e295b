import re
from decimal import Decimal

from django.apps.registry import Apps
from django.db import migrations, models


def fill_uncapped_bonuses(apps: Apps, schema_editor: object) -> None:
    """Read each capped mark's original bonus from the "Bonus" line that was released with it."""
    marks = apps.get_model("marking", "Mark").objects
    for pk, lines in list(marks.values_list("pk", "lines")):
        for line in lines:
            match = re.search(r"\(([\d.]+) earned, but the total stops at \d+\)$", line["why"])
            if match and line["title"] == "Bonus":
                marks.filter(pk=pk).update(uncapped_bonus=Decimal(match[1]))


class Migration(migrations.Migration):
    dependencies = [("marking", "0004_release_full_marks")]

    operations = [
        migrations.AddField(
            "mark", "uncapped_bonus", models.DecimalField(decimal_places=2, max_digits=7, null=True)
        ),
        migrations.RunPython(fill_uncapped_bonuses, migrations.RunPython.noop),
    ]
