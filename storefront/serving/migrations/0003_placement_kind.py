from typing import Any

from django.db import migrations, models


def name_kinds(apps: Any, schema_editor: Any) -> None:
    """A placement on its kind's old default engine moves to the engine made for that kind."""
    placements = apps.get_model("serving", "Placement").objects
    placements.update(kind=models.F("name"))
    placements.filter(name="similar", engine="content-profile").update(engine="similar")
    placements.filter(name="bought-together", engine="linear").update(engine="bought-together")


def drop_snapshots(apps: Any, schema_editor: Any) -> None:
    """They number products in the old way. The scheduler rebuilds a store that has none."""
    for name in ("PrestoredList", "Build", "Snapshot"):
        apps.get_model("serving", name).objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("serving", "0002_impression"), ("catalogue", "0002_product_index")]

    operations = [
        migrations.RemoveIndex("impression", "shown_to_customer"),
        migrations.AddIndex(
            "impression",
            models.Index(
                fields=["customer", "placement", "shown_at"],
                condition=models.Q(customer__isnull=False),
                name="shown_to_customer",
            ),
        ),
        migrations.AddField(
            "placement",
            "kind",
            models.SlugField(
                db_index=False, default="", help_text="What it asks about: one of `KINDS`."
            ),
            preserve_default=False,
        ),
        migrations.AddField(
            "placement",
            "per_family",
            models.PositiveSmallIntegerField(
                "variety",
                null=True,
                blank=True,
                help_text="At most this many products of one family, such as one bag in several "
                "patterns. 0 sets no limit, and blank is the usual for this kind of list.",
            ),
        ),
        migrations.RunPython(name_kinds, migrations.RunPython.noop),
        migrations.RunPython(drop_snapshots, migrations.RunPython.noop),
    ]
