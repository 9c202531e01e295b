import django.db.models.deletion
from django.db import migrations, models

VERDICTS = [
    ("ok", "Passed"),
    ("bad_archive", "Bad archive"),
    ("crashed", "Crashed"),
    ("time_limit", "Out of time"),
    ("memory_limit", "Out of memory"),
    ("output_limit", "Too much output"),
    ("bad_result", "Bad result"),
    ("system_error", "System error"),
]


class Migration(migrations.Migration):
    dependencies = [
        ("assignments", "0008_rename_fields"),
        ("submissions", "0006_dataset_failures"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="submission",
            name="one_chosen",
        ),
        migrations.RenameField("submission", "is_chosen", "is_pinned"),
        migrations.AlterField(
            model_name="submission",
            name="evaluation",
            field=models.OneToOneField(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="active_for",
                to="submissions.evaluation",
            ),
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_pinned", True)), fields=("owner",), name="one_chosen"
            ),
        ),
        migrations.AlterField(
            "submission", "verdict", models.CharField(blank=True, choices=VERDICTS, max_length=15)
        ),
        migrations.AlterField("run", "verdict", models.CharField(choices=VERDICTS, max_length=15)),
        migrations.AlterField(
            "datasetfailure", "verdict", models.CharField(choices=VERDICTS, max_length=15)
        ),
    ]
