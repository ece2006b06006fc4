import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
import pgvector.django
import pgvector.django.vector
from django.db import migrations, models

import memory.models.handling


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Account",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("generation", models.PositiveIntegerField(default=1)),
                ("has_key", models.BooleanField(default=False)),
                ("ciphertext", models.BinaryField(null=True)),
                ("sealed", models.BooleanField(default=False)),
                ("erasing", models.BooleanField(default=False)),
                ("erased_at", models.DateTimeField(null=True)),
                ("forgot_at", models.DateTimeField(null=True)),
                ("size", models.PositiveIntegerField(default=0)),
                ("changes", models.BigIntegerField(default=0)),
                ("token", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="AppliedEntry",
            fields=[
                ("number", models.BigIntegerField(primary_key=True, serialize=False)),
            ],
        ),
        migrations.CreateModel(
            name="Deployment",
            fields=[
                ("id", models.PositiveSmallIntegerField(default=1, primary_key=True, serialize=False)),
                ("vault_id", models.UUIDField()),
                ("ledger_position", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="Namespace",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=64, unique=True)),
                ("policy", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("generation", models.PositiveIntegerField()),
                ("id", models.UUIDField(default=memory.models.handling.new_id, primary_key=True, serialize=False)),
                ("position", models.PositiveIntegerField()),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("active", "Active"),
                            ("faded", "Faded"),
                            ("stale", "Stale"),
                            ("merged", "Merged"),
                            ("forgotten", "Forgotten"),
                        ],
                        default="active",
                        max_length=10,
                    ),
                ),
                ("state_since", models.DateTimeField()),
                ("created_at", models.DateTimeField()),
                ("updated_at", models.DateTimeField()),
                ("space", models.CharField(blank=True, max_length=24)),
                ("changed", models.BigIntegerField(default=0)),
                ("token", models.BigIntegerField(default=0)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Dependency",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveIntegerField()),
                ("revision", models.PositiveIntegerField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="memory.memory"
                    ),
                ),
                (
                    "part",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="+", to="memory.memory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="AuditEvent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("account_ref", models.UUIDField(null=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("actor", models.CharField(max_length=200)),
                ("action", models.CharField(max_length=32)),
                ("outcome", models.CharField(blank=True, max_length=16)),
                ("subject", models.UUIDField(null=True)),
                (
                    "namespace",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.namespace",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("digest", models.BinaryField(unique=True)),
                ("prefix", models.CharField(max_length=12)),
                ("name", models.CharField(blank=True, max_length=100)),
                (
                    "scopes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[("read", "Read"), ("write", "Write"), ("govern", "Govern")], max_length=16
                        ),
                        size=None,
                    ),
                ),
                ("account_ref", models.UUIDField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("expires_at", models.DateTimeField(null=True)),
                ("revoked_at", models.DateTimeField(null=True)),
                (
                    "namespace",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="keys", to="memory.namespace"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="account",
            name="namespace",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="accounts", to="memory.namespace"
            ),
        ),
        migrations.CreateModel(
            name="Receipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveIntegerField()),
                ("key_hash", models.BinaryField()),
                ("request_format", models.PositiveSmallIntegerField(null=True)),
                ("request_digest", models.BinaryField(null=True)),
                ("action", models.CharField(blank=True, max_length=16)),
                ("outcome", models.CharField(blank=True, max_length=16)),
                ("memory_id", models.UUIDField(null=True)),
                ("revision", models.PositiveIntegerField(null=True)),
                ("details", models.JSONField(default=dict)),
                ("committed_at", models.DateTimeField(null=True)),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Revision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveIntegerField()),
                ("number", models.PositiveIntegerField()),
                ("previous", models.PositiveIntegerField(null=True)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("preference", "Preference"),
                            ("response_constraint", "Response Constraint"),
                            ("fact", "Fact"),
                            ("episode", "Episode"),
                            ("summary", "Summary"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "trust",
                    models.CharField(
                        choices=[
                            ("automatic", "Automatic"),
                            ("reviewed", "Reviewed"),
                            ("confirmed", "Confirmed"),
                            ("explicit", "Explicit"),
                        ],
                        max_length=10,
                    ),
                ),
                ("valid_from", models.DateTimeField(null=True)),
                ("valid_until", models.DateTimeField(null=True)),
                ("supported_until", models.DateTimeField(null=True)),
                ("observed_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField()),
                ("replaced_at", models.DateTimeField(null=True)),
                ("value_digest", models.BinaryField()),
                (
                    "label_digests",
                    django.contrib.postgres.fields.ArrayField(base_field=models.BinaryField(), default=list, size=None),
                ),
                ("ciphertext", models.BinaryField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="revisions",
                        to="memory.memory",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveIntegerField()),
                ("memory_id", models.UUIDField()),
                ("digest", models.BinaryField()),
                ("created_at", models.DateTimeField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Vector",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("generation", models.PositiveIntegerField()),
                ("position", models.PositiveIntegerField()),
                ("space", models.CharField(max_length=24)),
                ("vector", pgvector.django.vector.VectorField()),
                (
                    "account",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.account",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING, related_name="vectors", to="memory.memory"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["account", "changed"], name="memory_changes"),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("account", "position"), name="memory_position"),
        ),
        migrations.AddIndex(
            model_name="dependency",
            index=models.Index(fields=["account"], name="dependency_account"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["namespace", "at"], name="audit_namespace"),
        ),
        migrations.AddIndex(
            model_name="auditevent",
            index=models.Index(fields=["account_ref", "id"], name="audit_account"),
        ),
        migrations.AddIndex(
            model_name="receipt",
            index=models.Index(
                condition=models.Q(("memory_id__isnull", False)), fields=["memory_id"], name="receipt_memory"
            ),
        ),
        migrations.AddConstraint(
            model_name="receipt",
            constraint=models.UniqueConstraint(fields=("account", "key_hash"), name="receipt_key"),
        ),
        migrations.AddIndex(
            model_name="revision",
            index=models.Index(fields=["account", "value_digest"], name="revision_value"),
        ),
        migrations.AddConstraint(
            model_name="revision",
            constraint=models.UniqueConstraint(fields=("memory", "number"), name="revision_number"),
        ),
        migrations.AddConstraint(
            model_name="tombstone",
            constraint=models.UniqueConstraint(fields=("account", "digest", "memory_id"), name="tombstone_digest"),
        ),
        migrations.AddIndex(
            model_name="vector",
            index=models.Index(fields=["account", "position"], name="vector_position"),
        ),
    ]
