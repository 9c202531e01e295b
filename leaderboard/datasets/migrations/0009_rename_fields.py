import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("datasets", "0008_rename_models"),
    ]

    operations = [
        migrations.RenameIndex(
            model_name="datasetstatistics",
            new_name="datasets_da_difficu_a480a4_idx",
            old_name="datasets_ju_difficu_630cff_idx",
        ),
        migrations.RenameIndex(
            model_name="datasetstatistics",
            new_name="datasets_da_separat_42fbce_idx",
            old_name="datasets_ju_separat_d56284_idx",
        ),
        migrations.AlterField(
            model_name="datasetstatistics",
            name="dataset",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="statistics",
                to="datasets.dataset",
            ),
        ),
    ]
