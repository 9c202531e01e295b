from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0006_training_lane"),
        ("assignments", "0006_reference_secret"),
        ("submissions", "0006_dataset_failures"),
        # It creates jobs with the old field names.
        ("standings", "0003_recompute_open_leaderboards"),
    ]

    operations = [
        migrations.RemoveConstraint("job", "one_job_a_turn"),
        migrations.RemoveIndex("job", "jobs_job_state_52e0e6_idx"),
        migrations.RemoveIndex("job", "jobs_job_kind_a2dc10_idx"),
        migrations.RenameField("job", "kind", "name"),
        migrations.RenameField("job", "turn", "concurrency_key"),
        migrations.RenameField("worker", "lane", "queue"),
        *(
            migrations.AddField("job", field, models.ForeignKey(model, models.CASCADE, null=True))
            for field, model in [
                ("submission", "submissions.submission"),
                ("member", "assignments.member"),
                ("reference", "assignments.reference"),
                ("data_change", "assignments.datachange"),
            ]
        ),
        migrations.AddIndex(
            "job", models.Index(fields=["state", "name", "not_before"], name="job_claim_order")
        ),
        migrations.AddConstraint(
            "job",
            models.UniqueConstraint(
                fields=["concurrency_key"],
                condition=models.Q(state="running"),
                name="one_running_job_per_key",
            ),
        ),
    ]
