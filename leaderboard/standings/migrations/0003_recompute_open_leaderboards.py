"""A domain's F1 is now the mean of its contributors'. Only open assignments are recomputed."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations


def recompute_open_leaderboards(apps: Apps, schema_editor: object) -> None:
    def get_rows(label: str) -> Any:
        return apps.get_model(label).objects

    rows = get_rows("standings.LeaderboardRow")
    for assignment in get_rows("assignments.Assignment").all():
        own_rows = rows.filter(assignment=assignment)
        datasets = get_rows("datasets.Dataset").filter(assignment=assignment)
        if assignment.released_at:
            # A member's key begins with that of the ranked datasets, which is the whole key of the
            # reference, a baseline and the ensemble. A row is reused while its key is unchanged.
            if key := own_rows.exclude(key="").values_list("key", flat=True).first():
                own_rows.filter(owner=None).update(key=key.partition(":")[0])
        elif datasets.update(screening="pending"):
            own_rows.update(key="")
            get_rows("standings.ErrorList").filter(member__assignment=assignment).delete()
            get_rows("jobs.Job").create(
                kind="rank_leaderboard",
                assignment=assignment,
                turn=f"rank_leaderboard:{assignment.pk}:0",
            )


class Migration(migrations.Migration):
    dependencies = [
        ("standings", "0002_baselines_and_ensemble"),
        ("datasets", "0007_screening"),
        ("jobs", "0005_order_by_kind"),
    ]

    operations = [migrations.RunPython(recompute_open_leaderboards, migrations.RunPython.noop)]
