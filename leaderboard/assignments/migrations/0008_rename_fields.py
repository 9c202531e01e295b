from decimal import Decimal

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import migrations, models

# The name, new label, default, minimum and maximum of each integer setting.
INTEGER_SETTINGS = [
    ("dataset_limit", "maximum active datasets per member", 10, 1, 100),
    ("upload_limit", "maximum dataset uploads per member", 30, 1, 1000),
    ("daily_submission_limit", "maximum submissions in 24 hours", 20, 1, 1000),
    ("min_domain_contributors", "minimum contributors per domain", 3, 2, 1000),
    ("min_domain_entities", "minimum entities per domain", 50, 1, 1_000_000),
    ("update_min_datasets", "new datasets that trigger an update", 50, 1, 100_000),
    ("update_max_hours", "maximum hours between updates", 6, 1, 1000),
    ("daily_cpu_seconds", "daily CPU seconds per leaderboard row", 1800, 1, 1_000_000),
]


def relabel(name: str, label: str, default: int, low: int, high: int) -> migrations.AlterField:
    validators = [MinValueValidator(low), MaxValueValidator(high)]
    return migrations.AlterField(
        "assignment",
        name,
        models.PositiveIntegerField(label, default=default, validators=validators),
    )


class Migration(migrations.Migration):
    dependencies = [
        ("assignments", "0007_rename_models"),
    ]

    operations = [
        migrations.RenameField("assignment", "bonus_places", "bonus_ranks"),
        migrations.RenameField("assignment", "daily_submissions", "daily_submission_limit"),
        migrations.RenameField("assignment", "domain_contributors", "min_domain_contributors"),
        migrations.RenameField("assignment", "domain_entities", "min_domain_entities"),
        migrations.RenameField("assignment", "round_hours", "update_max_hours"),
        migrations.RenameField("assignment", "round_datasets", "update_min_datasets"),
        migrations.RenameField("auditlogentry", "by", "actor"),
        migrations.RenameField("auditlogentry", "at", "created_at"),
        migrations.RenameField("auditlogentry", "about", "target"),
        migrations.RenameField("member", "extended_to", "extended_deadline"),
        migrations.RenameField("member", "is_held_back", "is_withheld"),
        migrations.RenameField("staffdata", "purpose", "data_split"),
        migrations.RenameField("reference", "use", "role"),
        migrations.AlterField(
            model_name="reference",
            name="role",
            field=models.CharField(
                choices=[
                    ("reference", "Reference"),
                    ("baseline", "Baseline"),
                    ("watched", "Copy Check"),
                ],
                default="reference",
                max_length=10,
            ),
        ),
        *(relabel(*setting) for setting in INTEGER_SETTINGS),
        migrations.AlterField(
            "assignment",
            "expects_logistic_regression",
            models.BooleanField("flag classifiers other than LogisticRegression", default=True),
        ),
        migrations.AlterField(
            "assignment",
            "floor_f1",
            models.DecimalField(
                "F1 floor",
                max_digits=4,
                decimal_places=3,
                default=Decimal(0),
                validators=[MinValueValidator(Decimal(0)), MaxValueValidator(Decimal(1))],
            ),
        ),
        migrations.AlterField(
            "assignment",
            "total_cap",
            models.PositiveIntegerField(
                "maximum mark with bonus",
                null=True,
                blank=True,
                validators=[MaxValueValidator(10_000)],
            ),
        ),
    ]
