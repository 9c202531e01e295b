from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0005_order_by_kind"),
    ]

    operations = [
        migrations.AlterField(
            model_name="worker",
            name="lane",
            field=models.CharField(
                choices=[
                    ("reference", "Reference"),
                    ("standings", "Standings"),
                    ("sandbox", "Sandbox"),
                    ("learning", "Learning"),
                    ("training", "Training"),
                ],
                max_length=10,
            ),
        ),
    ]
