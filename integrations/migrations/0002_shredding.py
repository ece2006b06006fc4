from importlib import import_module

from django.db import migrations

shredding = import_module("memory.migrations.0019_shredding")


class Migration(migrations.Migration):

    dependencies = [
        ('integrations', '0001_foreign_ids'),
        ('memory', '0019_shredding'),
    ]

    operations = [
        shredding.retiring("integrations_foreignid"),
    ]
