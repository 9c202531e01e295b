import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assignments", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("environment", models.JSONField()),
                ("trained_file", models.CharField(blank=True, max_length=100)),
                ("is_retired", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("token_tp", models.PositiveIntegerField(default=0)),
                ("token_fp", models.PositiveIntegerField(default=0)),
                ("token_fn", models.PositiveIntegerField(default=0)),
                ("span_tp", models.PositiveIntegerField(default=0)),
                ("span_fp", models.PositiveIntegerField(default=0)),
                ("span_fn", models.PositiveIntegerField(default=0)),
                ("round", models.PositiveSmallIntegerField()),
                ("fingerprint", models.CharField(max_length=70)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("ok", "Passed"),
                            ("bad_archive", "Bad archive"),
                            ("crashed", "Crashed"),
                            ("time_limit", "Out of time"),
                            ("memory_limit", "Out of memory"),
                            ("output_limit", "Too much output"),
                            ("bad_result", "Bad result"),
                            ("system_error", "Our error"),
                        ],
                        max_length=15,
                    ),
                ),
                ("message", models.TextField()),
                ("warnings", models.JSONField()),
                ("programs", models.JSONField()),
                ("predictions", models.BinaryField()),
                ("finished_at", models.DateTimeField(auto_now_add=True)),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="runs",
                        to="submissions.evaluation",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="assignments.staffdata"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("received_at", models.DateTimeField()),
                ("archive_file", models.CharField(max_length=100)),
                ("sha256", models.CharField(max_length=64)),
                ("warnings", models.JSONField(default=list)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("ok", "Passed"),
                            ("bad_archive", "Bad archive"),
                            ("crashed", "Crashed"),
                            ("time_limit", "Out of time"),
                            ("memory_limit", "Out of memory"),
                            ("output_limit", "Too much output"),
                            ("bad_result", "Bad result"),
                            ("system_error", "Our error"),
                        ],
                        max_length=15,
                    ),
                ),
                (
                    "evaluation",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="in_force_for",
                        to="submissions.evaluation",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="submissions",
                        to="assignments.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("reason", models.CharField(max_length=200)),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flags",
                        to="submissions.evaluation",
                    ),
                ),
                (
                    "resembles",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="submissions.submission",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="evaluation",
            name="submission",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="evaluations",
                to="submissions.submission",
            ),
        ),
        migrations.CreateModel(
            name="CodeSketch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("hashes", models.BinaryField()),
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sketch",
                        to="submissions.submission",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="submission",
            constraint=models.UniqueConstraint(
                fields=("owner", "number"), name="submissions_numbered"
            ),
        ),
    ]
