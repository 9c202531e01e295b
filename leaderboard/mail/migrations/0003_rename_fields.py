from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("mail", "0002_address"),
    ]

    operations = [
        migrations.RenameField("mail", "next_try", "next_attempt_at"),
    ]
