from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0008_fill_subjects")]

    operations = [migrations.RemoveField("job", "subject")]
