from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("marking", "0006_remove_contestrow_html"),
    ]

    operations = [
        migrations.RenameField("release", "bonus_places", "bonus_ranks"),
        migrations.RenameField("release", "at", "created_at"),
        migrations.RenameField("reportmark", "by", "marker"),
        migrations.RenameField("reportmark", "at", "updated_at"),
    ]
