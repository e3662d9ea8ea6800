from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalogue", "0004_variants"),
    ]

    operations = [
        migrations.AddField(
            model_name="alias",
            name="kind",
            field=models.CharField(
                choices=[
                    ("sku", "SKU"),
                    ("platform", "Its id on the platform"),
                    ("variant", "A variant's id"),
                    ("former", "A former id"),
                ],
                default="sku",
                editable=False,
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="product",
            name="reprice_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="product",
            name="source",
            field=models.CharField(blank=True, default="unknown", editable=False, max_length=20),
            preserve_default=False,
        ),
        migrations.AddField(
            model_name="product",
            name="version",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="variant",
            name="counted",
            field=models.BooleanField(default=True, help_text="Untick if it sells without stock."),
        ),
        migrations.AddField(
            model_name="variant",
            name="version",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddIndex(
            model_name="product",
            index=models.Index(fields=["store", "source"], name="products_by_source"),
        ),
        migrations.AddIndex(
            model_name="product",
            index=models.Index(
                condition=models.Q(("reprice_at__isnull", False)),
                fields=["reprice_at"],
                name="to_reprice",
            ),
        ),
    ]
