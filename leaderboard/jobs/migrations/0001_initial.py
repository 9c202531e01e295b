import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assignments", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Worker",
            fields=[
                ("name", models.CharField(max_length=300, primary_key=True, serialize=False)),
                (
                    "lane",
                    models.CharField(
                        choices=[
                            ("reference", "Reference"),
                            ("standings", "Standings"),
                            ("sandbox", "Sandbox"),
                        ],
                        max_length=10,
                    ),
                ),
                ("seen_at", models.DateTimeField()),
                ("ready", models.BooleanField()),
                ("problem", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("score_datasets", "Score datasets with the reference"),
                            ("read_staff_data", "Read the staff data"),
                            ("train_reference", "Train the reference"),
                            ("rescore_datasets", "Score datasets with the new reference"),
                            ("rank_contest", "Rank the contest"),
                            ("rank_leaderboard", "Rank the leaderboard"),
                            ("rank_later", "Start the next round of the leaderboard"),
                            ("list_errors", "List a member's errors"),
                            ("judge_datasets", "Work out how hard each dataset is"),
                            ("train_staff_archive", "Train your archive as the reference"),
                            ("practice_run", "Practice run"),
                            ("rerun", "Rerun"),
                            ("hidden_round", "Hidden tests"),
                            ("fill_leaderboard", "Run on the datasets"),
                        ],
                        max_length=20,
                    ),
                ),
                ("subject", models.BigIntegerField(default=0)),
                ("turn", models.CharField(max_length=60)),
                ("priority", models.PositiveSmallIntegerField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("running", "Running"),
                            ("failed", "Failed"),
                        ],
                        default="waiting",
                        max_length=10,
                    ),
                ),
                ("not_before", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("claim", models.UUIDField(null=True)),
                ("lease_until", models.DateTimeField(null=True)),
                ("stage", models.CharField(blank=True, max_length=40)),
                ("error", models.TextField(blank=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="jobs",
                        to="assignments.assignment",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        fields=["state", "priority", "not_before"], name="jobs_job_state_a21e5e_idx"
                    ),
                    models.Index(fields=["kind", "subject"], name="jobs_job_kind_a2dc10_idx"),
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("state", "running")),
                        fields=("turn",),
                        name="one_job_a_turn",
                    )
                ],
            },
        ),
    ]
