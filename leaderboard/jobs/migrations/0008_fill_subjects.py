"""Data only: PostgreSQL cannot alter a table in the transaction that updates its foreign keys."""

from typing import Any

from django.db import migrations
from django.db.models import F

JOB_NAMES_BY_FIELD = {
    "submission": ["practice_run", "rerun", "hidden_round", "trial_rerun", "fill_leaderboard"],
    "member": ["list_errors"],
    "reference": [
        *("train_reference", "train_new_reference", "train_staff_archive"),
        *("train_built_in", "fill_baseline"),
    ],
    "data_change": ["read_data_change", "preview_data_change", "apply_data_change"],
}


def fill_subjects(apps: Any, schema_editor: object) -> None:
    """Copy `subject` to its foreign key, and delete each job whose subject no longer exists."""
    job_model = apps.get_model("jobs.Job")
    for field, names in JOB_NAMES_BY_FIELD.items():
        existing_ids = job_model._meta.get_field(field).related_model.objects.values("pk")
        jobs = job_model.objects.filter(name__in=names)
        jobs.exclude(subject__in=existing_ids).delete()
        jobs.update(**{field: F("subject")})


def restore_subjects(apps: Any, schema_editor: object) -> None:
    for field in JOB_NAMES_BY_FIELD:
        apps.get_model("jobs.Job").objects.exclude(**{field: None}).update(subject=F(field))


class Migration(migrations.Migration):
    dependencies = [("jobs", "0007_rename_fields_and_add_subjects")]

    operations = [migrations.RunPython(fill_subjects, restore_subjects)]
