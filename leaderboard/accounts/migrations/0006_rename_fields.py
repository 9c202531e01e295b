from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0005_rename_models"),
    ]

    operations = [
        migrations.RenameField("throttledattempt", "at", "created_at"),
    ]
