import hmac
from typing import Any

from django.db import migrations
from django.db.models import F


def key_digests(apps: Any, schema_editor: Any) -> None:
    erasures, keys = (
        apps.get_model("customers", name).objects for name in ("Erasure", "ErasureKey")
    )
    for store in set(erasures.values_list("store", flat=True)):
        secret = keys.create(store_id=store).secret.encode()
        rows = list(erasures.filter(store=store))
        for row in rows:
            row.digest = hmac.digest(secret, row.digest.encode(), "sha256").hex()
        erasures.bulk_update(rows, ["digest"], batch_size=500)


def await_confirmation(apps: Any, schema_editor: Any) -> None:
    """Nobody proved the addresses that the shop's own form took. Their wish is kept."""
    customers = apps.get_model("customers", "Customer").objects
    signed_up = customers.filter(user__username__startswith="store", external_id__startswith="web-")
    signed_up.filter(mail_consent=True).update(
        mail_consent=False, consent_requested_at=F("created_at")
    )


class Migration(migrations.Migration):
    dependencies = [("customers", "0002_keyed_erasures_and_consent")]

    operations = [migrations.RunPython(key_digests), migrations.RunPython(await_confirmation)]
