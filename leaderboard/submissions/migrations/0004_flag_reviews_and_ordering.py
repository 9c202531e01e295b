import django.db.models.deletion
from django.db import migrations, models

KINDS = [
    ("no_logistic_regression", "No LogisticRegression"),
    ("shared_code", "Shared code"),
    ("built_in_copy", "Copy of a built-in classifier"),
]


class Migration(migrations.Migration):
    dependencies = [("submissions", "0003_run_outcomes")]

    operations = [
        migrations.AddField("report", "ordered_at", models.DateTimeField(null=True)),
        migrations.AddField("submission", "ordered_at", models.DateTimeField(null=True)),
        migrations.AddField(
            "flag",
            "kind",
            models.CharField(choices=KINDS, default="no_logistic_regression", max_length=30),
            preserve_default=False,
        ),
        migrations.AddField("flag", "match_key", models.CharField(blank=True, max_length=200)),
        migrations.AlterField(
            "flag",
            "resembles",
            models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="submissions.submission",
            ),
        ),
        migrations.CreateModel(
            name="FlagReview",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(choices=KINDS, max_length=30)),
                ("match_key", models.CharField(max_length=200)),
                (
                    "submission",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flag_reviews",
                        to="submissions.submission",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("submission", "kind", "match_key"), name="one_flag_review"
                    )
                ]
            },
        ),
    ]
