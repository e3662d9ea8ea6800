import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0005_sources"),
        ("customers", "0001_initial"),
        ("importing", "0002_refund"),
        ("jobs", "0003_move_filechunk"),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("table", models.CharField(max_length=100)),
                ("action", models.CharField(max_length=10)),
                ("rows", models.TextField()),
            ],
            options={
                "verbose_name": "imported change",
            },
        ),
        migrations.CreateModel(
            name="Import",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("files", models.TextField()),
                ("finished", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="LineRefund",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("order_id", models.CharField(max_length=255)),
                ("kept", models.PositiveIntegerField()),
                ("refund_id", models.CharField(blank=True, max_length=255)),
            ],
        ),
        migrations.CreateModel(
            name="OrderExport",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("format", models.CharField(max_length=50)),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("saved_at", models.FloatField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="OrderVersion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("order_id", models.CharField(max_length=255)),
                ("platform_id", models.CharField(blank=True, max_length=255)),
                ("version", models.DateTimeField(null=True)),
                ("status", models.CharField(max_length=10)),
                ("written_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="PlatformAccount",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("platform_id", models.CharField(max_length=255)),
                ("version", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="SavedMapping",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("header", models.CharField(max_length=64)),
                ("format", models.CharField(max_length=50)),
                ("columns", models.JSONField(default=dict)),
                ("as_mapped", models.BooleanField(default=False)),
            ],
        ),
        migrations.AddField(
            model_name="refund",
            name="known_at",
            field=models.BigIntegerField(
                help_text="Set if the order is only cancelled, so a later copy may revive it.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="refund",
            name="written_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="upload",
            name="dry_run",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="jobs.job",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="forecast",
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name="upload",
            name="target",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="undoing",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="jobs.job",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="undone",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="refund",
            index=models.Index(fields=["store", "order_id"], name="refunds_by_order"),
        ),
        migrations.AddField(
            model_name="change",
            name="customer",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, to="customers.customer"
            ),
        ),
        migrations.AddField(
            model_name="import",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
            ),
        ),
        migrations.AddField(
            model_name="change",
            name="made_by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="changes",
                to="importing.import",
            ),
        ),
        migrations.AddField(
            model_name="upload",
            name="loaded_as",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.SET_NULL, to="importing.import"
            ),
        ),
        migrations.AddField(
            model_name="linerefund",
            name="product",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="catalogue.product"
            ),
        ),
        migrations.AddField(
            model_name="linerefund",
            name="store",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
            ),
        ),
        migrations.AddField(
            model_name="orderexport",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
            ),
        ),
        migrations.AddField(
            model_name="orderversion",
            name="store",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
            ),
        ),
        migrations.AddField(
            model_name="platformaccount",
            name="customer",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="customers.customer"
            ),
        ),
        migrations.AddField(
            model_name="platformaccount",
            name="store",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
            ),
        ),
        migrations.AddField(
            model_name="savedmapping",
            name="store",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
            ),
        ),
        migrations.AddIndex(
            model_name="linerefund",
            index=models.Index(fields=["store", "order_id"], name="line_refunds_by_order"),
        ),
        migrations.AddIndex(
            model_name="orderversion",
            index=models.Index(fields=["store", "platform_id"], name="orders_by_platform_id"),
        ),
        migrations.AddConstraint(
            model_name="orderversion",
            constraint=models.UniqueConstraint(fields=("store", "order_id"), name="one_version"),
        ),
        migrations.AddConstraint(
            model_name="platformaccount",
            constraint=models.UniqueConstraint(fields=("store", "platform_id"), name="one_account"),
        ),
        migrations.AddConstraint(
            model_name="savedmapping",
            constraint=models.UniqueConstraint(fields=("store", "header"), name="one_mapping"),
        ),
    ]
