import django.db.models.deletion
import memory.models.handling
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('governance', '0007_identities'),
        ('memory', '0020_shared_accounts'),
    ]

    operations = [
        migrations.CreateModel(
            name='Search',
            fields=[
                ('id', models.UUIDField(default=memory.models.handling.new_id, primary_key=True, serialize=False)),
                ('key_hash', models.BinaryField(null=True)),
                ('sealed_words', models.BinaryField()),
                ('requested_by', models.CharField(max_length=200)),
                ('job_id', models.UUIDField()),
                ('total', models.PositiveIntegerField()),
                ('done', models.PositiveIntegerField(default=0)),
                ('created_at', models.DateTimeField()),
                ('finished_at', models.DateTimeField(null=True)),
                ('expires_at', models.DateTimeField()),
                ('deleted', models.BooleanField(default=False)),
                ('namespace', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='searches', to='memory.namespace')),
            ],
            options={
                'verbose_name_plural': 'searches',
            },
        ),
        migrations.CreateModel(
            name='SearchResult',
            fields=[
                ('generation', models.PositiveIntegerField()),
                ('id', models.UUIDField(default=memory.models.handling.new_id, primary_key=True, serialize=False)),
                ('record', models.CharField(max_length=32)),
                ('row', models.CharField(max_length=64)),
                ('memory_id', models.UUIDField(null=True)),
                ('forgot_at', models.DateTimeField(null=True)),
                ('account', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='memory.account')),
                ('search', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='results', to='governance.search')),
            ],
            options={
                'indexes': [models.Index(fields=['account', 'id'], name='search_result_account'), models.Index(fields=['search', 'id'], name='search_result_order')],
                'constraints': [models.UniqueConstraint(fields=('search', 'account', 'record', 'row'), name='search_result')],
            },
        ),
        migrations.CreateModel(
            name='SkippedAccount',
            fields=[
                ('generation', models.PositiveIntegerField()),
                ('id', models.UUIDField(default=memory.models.handling.new_id, primary_key=True, serialize=False)),
                ('reason', models.CharField(choices=[('fenced', 'Fenced'), ('erasing', 'Erasing'), ('unreadable', 'Unreadable')], max_length=16)),
                ('account', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='memory.account')),
                ('search', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='skipped', to='governance.search')),
            ],
            options={
                'indexes': [models.Index(fields=['account', 'id'], name='skipped_account')],
                'constraints': [models.UniqueConstraint(fields=('search', 'account'), name='skipped_once')],
            },
        ),
    ]
