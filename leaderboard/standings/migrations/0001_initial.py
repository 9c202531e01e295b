import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("assignments", "0001_initial"),
        ("submissions", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Batch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cells", models.BinaryField()),
                ("predictions", models.BinaryField()),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="batches",
                        to="submissions.evaluation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ErrorList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=70)),
                ("content", models.JSONField()),
                (
                    "member",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="error_list",
                        to="assignments.member",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Filling",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("can_join", models.BooleanField(default=True)),
                ("checked_tokens", models.PositiveIntegerField(default=0)),
                ("halves", models.JSONField(default=list)),
                ("seen", models.BinaryField(default=b"")),
                (
                    "evaluation",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="filling",
                        to="submissions.evaluation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Leaderboard",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("as_of", models.DateTimeField(null=True)),
                ("round_began", models.DateTimeField(null=True)),
                ("dataset_count", models.PositiveIntegerField(default=0)),
                ("datasets_to_join", models.PositiveIntegerField(default=0)),
                ("domains", models.JSONField(default=list)),
                ("ranked", models.BinaryField(default=b"")),
                ("wanted", models.BinaryField(default=b"")),
                (
                    "assignment",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="leaderboard",
                        to="assignments.assignment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Milestone",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("metric", models.CharField(max_length=5)),
                ("f1", models.FloatField()),
                ("gap", models.FloatField()),
                (
                    "submission",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="milestone",
                        to="submissions.submission",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="LeaderboardRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("rank", models.PositiveIntegerField(null=True)),
                ("f1", models.FloatField(null=True)),
                ("low", models.FloatField(null=True)),
                ("high", models.FloatField(null=True)),
                ("other_f1", models.FloatField(null=True)),
                ("html", models.TextField(blank=True)),
                ("key", models.CharField(blank=True, max_length=70)),
                ("gap", models.FloatField(null=True)),
                ("p_value", models.FloatField(null=True)),
                ("later_f1", models.FloatField(null=True)),
                ("worst_f1", models.FloatField(null=True)),
                ("worst_domain", models.CharField(blank=True, max_length=30)),
                ("unrun_datasets", models.PositiveIntegerField(default=0)),
                ("failed_datasets", models.PositiveIntegerField(default=0)),
                ("datasets_done", models.PositiveIntegerField(null=True)),
                ("is_paused", models.BooleanField(default=False)),
                ("domain_f1", models.JSONField(default=list)),
                (
                    "assignment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="assignments.assignment",
                    ),
                ),
                (
                    "evaluation",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="submissions.evaluation",
                    ),
                ),
                (
                    "owner",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="assignments.member",
                    ),
                ),
                (
                    "submission",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="submissions.submission",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "indexes": [
                    models.Index(
                        fields=["assignment", "position"], name="standings_l_assignm_4c158a_idx"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Spending",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField(db_index=True)),
                ("seconds", models.FloatField(default=0)),
                (
                    "member",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="assignments.member",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("member", "day"), name="one_sum_a_day")
                ],
            },
        ),
    ]
