import datetime

import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

import leaderboard.assignments.models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Assignment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("slug", models.SlugField(unique=True, verbose_name="short name")),
                ("title", models.CharField(max_length=120)),
                ("task", models.TextField(blank=True, max_length=20000)),
                ("labels", models.JSONField(default=list)),
                (
                    "metric_name",
                    models.CharField(
                        choices=[("token", "token F1"), ("span", "span F1")],
                        default="token",
                        max_length=5,
                        verbose_name="metric",
                    ),
                ),
                (
                    "due_date",
                    models.DateField(
                        validators=[
                            django.core.validators.MinValueValidator(datetime.date(2000, 1, 1)),
                            django.core.validators.MaxValueValidator(datetime.date(2999, 1, 1)),
                        ]
                    ),
                ),
                ("due_time", models.TimeField(default=datetime.time(23, 59))),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                (
                    "late_penalties",
                    models.JSONField(
                        default=leaderboard.assignments.models.get_default_late_penalties
                    ),
                ),
                (
                    "live_scores",
                    models.BooleanField(
                        default=False, verbose_name="show contest scores before the release"
                    ),
                ),
                ("released_at", models.DateTimeField(null=True)),
                (
                    "environment",
                    models.JSONField(
                        default=leaderboard.assignments.models.get_default_environment
                    ),
                ),
                (
                    "expects_logistic_regression",
                    models.BooleanField(
                        default=True, verbose_name="flag classifiers that are no LogisticRegression"
                    ),
                ),
                (
                    "dataset_limit",
                    models.PositiveIntegerField(
                        default=10,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100),
                        ],
                        verbose_name="datasets that a member may hold",
                    ),
                ),
                (
                    "upload_limit",
                    models.PositiveIntegerField(
                        default=30,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="dataset uploads in all",
                    ),
                ),
                (
                    "daily_submissions",
                    models.PositiveIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="submissions in 24 hours",
                    ),
                ),
                (
                    "train_seconds",
                    models.PositiveIntegerField(
                        default=600,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                        verbose_name="CPU seconds to train",
                    ),
                ),
                (
                    "test_seconds",
                    models.PositiveIntegerField(
                        default=120,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(86400),
                        ],
                        verbose_name="CPU seconds to test",
                    ),
                ),
                (
                    "memory_mb",
                    models.PositiveIntegerField(
                        default=2048,
                        validators=[
                            django.core.validators.MinValueValidator(128),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="memory in MB",
                    ),
                ),
                (
                    "bonus_places",
                    models.PositiveIntegerField(
                        default=20,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="ranks that earn a bonus",
                    ),
                ),
                (
                    "domain_contributors",
                    models.PositiveIntegerField(
                        default=3,
                        validators=[
                            django.core.validators.MinValueValidator(2),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="contributors that a domain needs",
                    ),
                ),
                (
                    "domain_entities",
                    models.PositiveIntegerField(
                        default=50,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="entities that a domain needs",
                    ),
                ),
                (
                    "round_datasets",
                    models.PositiveIntegerField(
                        default=50,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(100000),
                        ],
                        verbose_name="new datasets that start a round",
                    ),
                ),
                (
                    "round_hours",
                    models.PositiveIntegerField(
                        default=6,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000),
                        ],
                        verbose_name="most hours between rounds",
                    ),
                ),
                (
                    "daily_cpu_seconds",
                    models.PositiveIntegerField(
                        default=1800,
                        validators=[
                            django.core.validators.MinValueValidator(1),
                            django.core.validators.MaxValueValidator(1000000),
                        ],
                        verbose_name="CPU seconds a day for each row",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reference",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("archive_file", models.CharField(blank=True, max_length=100)),
                ("environment", models.JSONField()),
                ("model_file", models.CharField(blank=True, max_length=100)),
                ("problem", models.TextField(blank=True)),
                ("log", models.TextField(blank=True)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="references",
                        to="assignments.assignment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StaffData",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("corpus_file", models.CharField(max_length=100)),
                ("sentence_count", models.PositiveIntegerField(default=0)),
                ("token_count", models.PositiveIntegerField(default=0)),
                ("has_pos", models.BooleanField(default=True)),
                ("notes", models.JSONField(default=list)),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("training", "Training set"),
                            ("in_domain", "In-domain hidden test"),
                            ("out_of_domain", "Out-of-domain hidden test"),
                        ],
                        max_length=15,
                    ),
                ),
                ("upload_file", models.CharField(max_length=100)),
                ("hashes_file", models.CharField(max_length=100)),
                ("problems", models.JSONField(default=list)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="staff_data",
                        to="assignments.assignment",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ReferenceHiddenScore",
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
                ("predictions", models.BinaryField()),
                (
                    "reference",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="hidden_scores",
                        to="assignments.reference",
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
            name="Member",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("student", "Student"),
                            ("tutor", "Tutor"),
                            ("lecturer", "Lecturer"),
                        ],
                        default="student",
                        max_length=10,
                    ),
                ),
                ("pseudonym", models.CharField(max_length=30)),
                ("folded_pseudonym", models.TextField()),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="assignments.assignment",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="memberships",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("assignment", "user"), name="one_membership"),
                    models.UniqueConstraint(
                        fields=("assignment", "folded_pseudonym"), name="pseudonyms_differ"
                    ),
                ],
            },
        ),
    ]
