from typing import Any

from django.db import migrations


def fill_brands(apps: Any, schema_editor: Any) -> None:
    branded = apps.get_model("catalogue", "Product").objects.filter(attributes__has_key="brand")
    for product in branded.filter(brand="").only("attributes").iterator():
        if isinstance(brand := product.attributes["brand"], str) and len(brand) <= 200:
            branded.filter(pk=product.pk).update(brand=brand)


class Migration(migrations.Migration):
    dependencies = [("catalogue", "0005_sources")]

    operations = [migrations.RunPython(fill_brands, migrations.RunPython.noop)]
