from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("governance", "0005_announce_plans")]

    operations = [
        migrations.AddField(
            model_name="invitation",
            name="label",
            field=models.CharField(blank=True, db_default="", default="", max_length=100),
        ),
        migrations.AddField(model_name="invitation", name="reference", field=models.UUIDField(null=True)),
    ]
