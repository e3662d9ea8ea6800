from typing import Any

from django.db import migrations, models


def number_products(apps: Any, schema_editor: Any) -> None:
    """Each store's products get their indices in the order in which they were made."""
    Store, Product = (apps.get_model("catalogue", name) for name in ("Store", "Product"))
    for store in Store.objects.all():
        pks = Product.objects.filter(store=store).order_by("pk").values_list("pk", flat=True)
        rows = list(enumerate(pks))
        with schema_editor.connection.cursor() as cursor:
            cursor.executemany('UPDATE catalogue_product SET "index" = %s WHERE id = %s', rows)
        Store.objects.filter(pk=store.pk).update(next_index=len(rows))
    schema_editor.connection.check_constraints()  # PostgreSQL alters no table with checks pending


class Migration(migrations.Migration):
    dependencies = [("catalogue", "0001_initial")]

    operations = [
        migrations.AddField(
            "store", "product_revision", models.BigIntegerField(default=0, editable=False)
        ),
        migrations.AddField(
            "store", "next_index", models.PositiveIntegerField(default=0, editable=False)
        ),
        migrations.AddField(
            "product",
            "index",
            models.PositiveIntegerField(default=0, editable=False),
            preserve_default=False,
        ),
        migrations.AddField(
            "product", "revision", models.BigIntegerField(default=0, editable=False)
        ),
        migrations.AddField(
            "product",
            "described",
            models.BooleanField(
                default=True, editable=False, help_text="False while only an event has named it."
            ),
        ),
        migrations.AddField(
            "product",
            "archived",
            models.BooleanField(
                default=False,
                help_text="It was deleted, and is kept for its sales. Untick to restore it.",
            ),
        ),
        migrations.RunPython(number_products, migrations.RunPython.noop),
        migrations.AddConstraint(
            "product",
            models.UniqueConstraint(fields=("store", "index"), name="one_product_an_index"),
        ),
        migrations.AddIndex(
            "product", models.Index(fields=["store", "revision"], name="changed_products")
        ),
    ]
