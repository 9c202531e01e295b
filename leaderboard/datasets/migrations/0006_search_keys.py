"""Recompute the search key of each dataset without accents. The column is not unique."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations

from ner_core.search_keys import make_search_key

MAX_KEY_LENGTH = 600


def update_search_keys(apps: Apps, schema_editor: object) -> None:
    datasets: Any = apps.get_model("datasets", "Dataset").objects
    rows = list(datasets.values_list("pk", "name", "description", "folded_text"))
    for pk, name, description, old_key in rows:
        new_key = make_search_key(f"{name} {description}")[:MAX_KEY_LENGTH]
        if new_key != old_key:
            datasets.filter(pk=pk).update(folded_text=new_key)


class Migration(migrations.Migration):
    dependencies = [("datasets", "0005_sorting_indexes")]

    operations = [migrations.RunPython(update_search_keys, migrations.RunPython.noop)]
