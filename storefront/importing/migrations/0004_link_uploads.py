from typing import Any

from django.db import migrations


def link_uploads(apps: Any, schema_editor: Any) -> None:
    """One that was for a new store, and was never loaded, stays without a store."""
    stores = dict(apps.get_model("catalogue", "Store").objects.values_list("slug", "pk"))
    for upload in apps.get_model("importing", "Upload").objects.all():
        if upload.reports or not upload.options.get("name"):
            upload.target_id = stores.get(upload.store)
            upload.save(update_fields=["target"])


class Migration(migrations.Migration):
    dependencies = [("importing", "0003_sources")]

    operations = [migrations.RunPython(link_uploads, migrations.RunPython.noop)]
