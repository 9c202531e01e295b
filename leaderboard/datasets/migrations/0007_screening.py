from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("assignments", "0005_joining_and_broken_rows"),
        ("datasets", "0006_search_keys"),
    ]

    operations = [
        migrations.AddField(
            model_name="dataset",
            name="screening",
            field=models.CharField(
                choices=[
                    ("pending", "Pending"),
                    ("passed", "Passed"),
                    ("copied", "Copied"),
                    ("incompatible", "Incompatible"),
                ],
                default="passed",
                max_length=12,
            ),
        ),
        migrations.AddField(
            model_name="referencescore",
            name="is_partly_labelled",
            field=models.BooleanField(null=True),
        ),
        migrations.AddIndex(
            model_name="dataset",
            index=models.Index(fields=["assignment", "screening"], name="datasets_by_screening"),
        ),
        migrations.AddIndex(
            model_name="referencescore",
            index=models.Index(
                fields=["is_partly_labelled", "reference"], name="scores_by_labelling"
            ),
        ),
    ]
