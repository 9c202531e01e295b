import re
from typing import Any

from django.apps.registry import Apps
from django.db import migrations


def fill_flag_kinds(apps: Apps, schema_editor: object) -> None:
    """Derive `kind` and `match_key` of each stored copy flag from `resembles` and `reason`."""
    flags: Any = apps.get_model("submissions", "Flag").objects
    changed = list(flags.all())
    for flag in changed:
        if flag.resembles_id:
            flag.kind, flag.match_key = "shared_code", str(flag.resembles_id)
        elif match := re.search(r'mistakes with the built-in classifier(?: "(.*)")?', flag.reason):
            flag.kind, flag.match_key = "built_in_copy", match[1] or ""
    flags.bulk_update(changed, ["kind", "match_key"], batch_size=200)


class Migration(migrations.Migration):
    dependencies = [("submissions", "0004_flag_reviews_and_ordering")]

    operations = [migrations.RunPython(fill_flag_kinds, migrations.RunPython.noop)]
