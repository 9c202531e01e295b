"""Replace the ensemble's stored SVG with the numbers that it plots, and drop the rows' HTML.

The numbers are read from the SVG, to 1/3000 of its y axis, because selecting the ensemble again
could change a released leaderboard.
"""

import re
from typing import Any

from django.db import migrations, models

# The y coordinates of the first and the last tick.
_BOTTOM, _TOP = 182, 20


def parse_lines(svg: str) -> list[list[float]]:
    """Return the y values of each data line in `svg`."""
    low, *_, high = map(float, re.findall(r'<text class="end"[^>]*>([^<]+)', svg))
    scale = (high - low) / (_BOTTOM - _TOP)
    return [
        [round(low + (_BOTTOM - float(y)) * scale, 7) for y in re.findall(r",(\S+)", points)]
        for points in re.findall(r'class="trend" points="([^"]+)"', svg)
    ]


def parse_box_statistics(svg: str) -> dict[str, Any]:
    _, (median, _), (lower, minimum, *_), (upper, maximum, *_) = parse_lines(svg)
    count, caption_median, outlier_count = re.findall(r"(\d+) votes, median (\S+); (\d+)", svg)[0]
    # The median must still round to the value in the caption.
    median = min(max(median, float(caption_median) - 0.000499), float(caption_median) + 0.000499)
    return {
        "quartiles": [lower, median, upper],
        "whiskers": [minimum, maximum],
        "count": int(count),
        "outlier_count": int(outlier_count),
    }


def recover_plot_data(apps: Any, schema_editor: Any) -> None:
    ensembles = apps.get_model("standings", "Ensemble").objects.using(
        schema_editor.connection.alias
    )
    for pk, history, population in ensembles.values_list("pk", "history_svg", "population_svg"):
        ensembles.filter(pk=pk).update(
            best_by_generation=parse_lines(history)[0],
            population_statistics=parse_box_statistics(population),
        )


class Migration(migrations.Migration):
    dependencies = [("standings", "0003_recompute_open_leaderboards")]

    operations = [
        migrations.AddField("ensemble", "best_by_generation", models.JSONField(default=list)),
        migrations.AddField("ensemble", "population_statistics", models.JSONField(default=dict)),
        migrations.RunPython(recover_plot_data, migrations.RunPython.noop),
        migrations.RemoveField("ensemble", "history_svg"),
        migrations.RemoveField("ensemble", "population_svg"),
        migrations.RemoveField("leaderboardrow", "html"),
    ]
