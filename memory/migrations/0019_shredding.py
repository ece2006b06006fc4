import django.contrib.postgres.fields
import django.db.models.deletion
import django.db.models.functions.datetime
import pgvector.django.vector
from django.db import migrations, models

FUNCTIONS = r"""
CREATE FUNCTION memory_leaf(ciphertext bytea) RETURNS bigint LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $$
    SELECT CASE WHEN substring(ciphertext FOR 1) = '\x02'
        THEN ('x' || encode(substring(ciphertext FROM 2 FOR 8), 'hex'))::bit(64)::bigint END
$$;
CREATE FUNCTION memory_retire_leaf() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    old_leaf bigint := memory_leaf(OLD.ciphertext);
    new_leaf bigint := memory_leaf(NEW.ciphertext);
    decided bytea := decode(nullif(current_setting('keepwell.decision', true), ''), 'hex');
BEGIN
    IF old_leaf IS NULL OR old_leaf = new_leaf THEN
        RETURN NULL;
    END IF;
    IF length(NEW.ciphertext) > 0 AND (new_leaf IS NULL
        OR EXISTS (SELECT FROM memory_retiredleaf WHERE account_id = OLD.account_id AND leaf = new_leaf))
    THEN
        RAISE 'A row of % cannot go back to an earlier ciphertext.', TG_TABLE_NAME;
    END IF;
    -- Series 0 is the lasting rows', which only a ledger entry retires. An erased generation has no keyring.
    IF decided IS NOT NULL OR (old_leaf >> 26) & 7 <> 0 THEN
        INSERT INTO memory_retiredleaf (account_id, generation, leaf, "table", remainder, decision)
        SELECT id, generation, old_leaf, TG_TABLE_NAME, nullif(NEW.ciphertext, ''), decided
        FROM memory_account WHERE id = OLD.account_id AND generation = OLD.generation
        ON CONFLICT (account_id, leaf) DO NOTHING;
    END IF;
    RETURN NULL;
END $$
"""
TABLES = [
    "cachedchunk", "candidate", "evidence", "mute", "revision", "run", "runcommit", "runmessage", "source",
    "sourcemessage", "sourcereply",
]


def retiring(table):
    """Every table of an Encrypted model needs this operation."""
    return migrations.RunSQL(
        f"CREATE TRIGGER retire_leaf AFTER DELETE OR UPDATE OF ciphertext ON {table} "
        "FOR EACH ROW EXECUTE FUNCTION memory_retire_leaf()",
        f"DROP TRIGGER retire_leaf ON {table}",
    )


class Migration(migrations.Migration):

    dependencies = [
        ('memory', '0018_earlier_vectors'),
    ]

    operations = [
        migrations.CreateModel(
            name='Epoch',
            fields=[
                ('number', models.BigIntegerField(primary_key=True, serialize=False)),
                ('incarnation', models.TextField(db_index=True)),
            ],
        ),
        migrations.AddField(
            model_name='account',
            name='epoch',
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name='account',
            name='has_keyring',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name='account',
            name='in_format_2',
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name='account',
            name='leaves',
            field=django.contrib.postgres.fields.ArrayField(base_field=models.IntegerField(), db_default=[], default=list, size=None),
        ),
        migrations.AddField(
            model_name='account',
            name='masked_until',
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name='account',
            name='vectors',
            field=models.TextField(choices=[('encrypted', 'Encrypted'), ('masked', 'Masked'), ('mixed', 'Mixed')], db_default='masked', default='masked'),
        ),
        migrations.AddField(
            model_name='earliervector',
            name='ciphertext',
            field=models.BinaryField(null=True),
        ),
        migrations.AddField(
            model_name='vector',
            name='ciphertext',
            field=models.BinaryField(null=True),
        ),
        migrations.AlterField(
            model_name='earliervector',
            name='vector',
            field=pgvector.django.vector.VectorField(null=True),
        ),
        migrations.AlterField(
            model_name='vector',
            name='vector',
            field=pgvector.django.vector.VectorField(null=True),
        ),
        migrations.CreateModel(
            name='RetiredLeaf',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('generation', models.PositiveIntegerField()),
                ('leaf', models.BigIntegerField()),
                ('table', models.TextField()),
                ('remainder', models.BinaryField(null=True)),
                ('decision', models.BinaryField(null=True)),
                ('retired_at', models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
                ('shredded_at', models.DateTimeField(null=True)),
                ('account', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.DO_NOTHING, related_name='+', to='memory.account')),
            ],
            options={
                'verbose_name_plural': 'retired leaves',
                'indexes': [models.Index(condition=models.Q(('shredded_at', None)), fields=['account', 'id'], name='retired_unshredded'), models.Index(condition=models.Q(('decision__isnull', False)), fields=['decision'], name='retired_decision')],
                'constraints': [models.UniqueConstraint(fields=('account', 'leaf'), name='retired_leaf')],
            },
        ),
        migrations.RunSQL([FUNCTIONS], "DROP FUNCTION memory_retire_leaf, memory_leaf"),
        *(retiring(f"memory_{table}") for table in TABLES),
        # A namespace that exists keeps its vectors as they are until its operator says otherwise.
        migrations.RunSQL(
            """UPDATE memory_namespace SET policy = '{"vectors": "masked"}'::jsonb || policy""", migrations.RunSQL.noop
        ),
    ]
