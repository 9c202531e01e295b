from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("marking", "0005_uncapped_bonus")]

    operations = [migrations.RemoveField("contestrow", "html")]
