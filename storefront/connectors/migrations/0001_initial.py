import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalogue", "0004_variants"),
    ]

    operations = [
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "platform",
                    models.CharField(
                        choices=[
                            ("woocommerce", "WooCommerce"),
                            ("shopify", "Shopify"),
                            ("feed", "Product feed"),
                        ],
                        max_length=20,
                    ),
                ),
                ("url", models.CharField(blank=True, max_length=2000)),
                ("secrets", models.JSONField(default=dict)),
                ("token", models.CharField(blank=True, max_length=500)),
                ("facts", models.JSONField(default=dict)),
                ("sync_at", models.DateTimeField(null=True)),
                ("synced_at", models.DateTimeField(null=True)),
                ("failures", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("webhook_note", models.TextField(blank=True)),
                ("delivered_at", models.DateTimeField(null=True)),
                ("refused_at", models.DateTimeField(null=True)),
                ("delivery_error", models.TextField(blank=True)),
                ("delivery_error_at", models.DateTimeField(null=True)),
                (
                    "store",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, to="catalogue.store"
                    ),
                ),
            ],
            options={
                "ordering": ["pk"],
            },
        ),
        migrations.CreateModel(
            name="Reading",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("read_until", models.DateTimeField(null=True)),
                ("compared_at", models.DateTimeField(null=True)),
                ("shrunk_since", models.DateTimeField(null=True)),
                ("note", models.TextField(blank=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("full", models.BooleanField(default=False)),
                ("cursor", models.JSONField(default=dict)),
                ("seen", models.JSONField(default=list)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="readings",
                        to="connectors.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("topic", models.CharField(max_length=100)),
                ("body", models.BinaryField()),
                ("waits_for", models.CharField(blank=True, max_length=250)),
                ("received_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deliveries",
                        to="connectors.source",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
            },
        ),
        migrations.CreateModel(
            name="Deletion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=20)),
                ("platform_id", models.CharField(max_length=255)),
                ("deleted_at", models.DateTimeField()),
                (
                    "source",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="deletions",
                        to="connectors.source",
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="source",
            constraint=models.UniqueConstraint(
                fields=("store", "platform"), name="one_source_a_platform"
            ),
        ),
        migrations.AddConstraint(
            model_name="reading",
            constraint=models.UniqueConstraint(fields=("source", "kind"), name="one_reading"),
        ),
        migrations.AddConstraint(
            model_name="deletion",
            constraint=models.UniqueConstraint(
                fields=("source", "platform_id", "kind"), name="one_deletion"
            ),
        ),
    ]
