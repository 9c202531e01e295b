from django.db import migrations


class Migration(migrations.Migration):
    # Every migration that uses an old model name must run first.
    dependencies = [
        ("accounts", "0004_api_usage"),
        ("assignments", "0006_reference_secret"),
        ("datasets", "0007_screening"),
        ("jobs", "0009_remove_untyped_subject"),
        ("mail", "0002_address"),
        ("marking", "0006_remove_contestrow_html"),
        ("operations", "0001_alerts"),
        ("standings", "0004_remove_stored_markup"),
        ("submissions", "0006_dataset_failures"),
        ("tagger", "0001_initial"),
    ]

    operations = [
        migrations.RenameModel("Batch", "ResultBatch"),
        migrations.RenameModel("ErrorList", "ErrorAnalysis"),
        migrations.RenameModel("Filling", "EvaluationProgress"),
        migrations.RenameModel("Milestone", "ScoreSnapshot"),
        migrations.RenameModel("Spending", "CpuUsage"),
    ]
