from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("standings", "0005_rename_models"),
    ]

    operations = [
        migrations.RenameField("ensemble", "candidates", "candidate_count"),
        migrations.RenameField("ensemble", "scored_on", "scoring_dataset_count"),
        migrations.RenameField("ensemble", "chosen_on", "selection_dataset_count"),
        migrations.RenameField("evaluationprogress", "can_join", "can_batch"),
        migrations.RenameField("evaluationprogress", "seen", "evaluated_ids"),
        migrations.RenameField("evaluationprogress", "halves", "pending_groups"),
        migrations.RenameField("leaderboard", "datasets_to_join", "pending_dataset_count"),
        migrations.RenameField("leaderboard", "ranked", "ranked_ids"),
        migrations.RenameField("leaderboard", "round_began", "round_started_at"),
        migrations.RenameField("leaderboard", "wanted", "target_ids"),
        migrations.RenameField("leaderboardrow", "datasets_done", "evaluated_dataset_count"),
        migrations.RenameField("leaderboardrow", "unrun_datasets", "unevaluated_dataset_count"),
        migrations.AlterField(
            "erroranalysis",
            "member",
            models.OneToOneField(
                "assignments.member", models.CASCADE, related_name="error_analysis"
            ),
        ),
        migrations.AlterField(
            "evaluationprogress",
            "evaluation",
            models.OneToOneField("submissions.evaluation", models.CASCADE, related_name="progress"),
        ),
        migrations.AlterField(
            "scoresnapshot",
            "submission",
            models.OneToOneField(
                "submissions.submission", models.CASCADE, related_name="score_snapshot"
            ),
        ),
    ]
