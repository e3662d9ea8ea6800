"""Webhooks: verified and stored in the request, and applied by an urgent job."""

import hmac
import logging
from base64 import b64encode
from collections.abc import Mapping
from datetime import timedelta

from django.db import DataError, transaction
from django.utils import timezone

from storefront.connectors.changes import Changes
from storefront.connectors.errors import UNREADABLE
from storefront.connectors.models import Delivery, Source
from storefront.connectors.platforms import connector_for
from storefront.connectors.storing import store_changes
from storefront.jobs.queue import enqueue

HEADERS = {  # the topic's, and the signature's
    "shopify": ("X-Shopify-Topic", "X-Shopify-Hmac-Sha256"),
    "woocommerce": ("X-WC-Webhook-Topic", "X-WC-Webhook-Signature"),
}
SIGNING_SECRETS = "webhook_secret", "client_secret"  # Shopify signs an app's with the latter
NOTE_REFUSALS_EVERY = timedelta(minutes=1)  # anyone can cause one, so few are written
AT_ONCE = 200

log = logging.getLogger(__name__)


def receive(store: str, platform: str, headers: Mapping[str, str], body: bytes) -> bool:
    """Stores the delivery if its signature holds, and says whether it did."""
    sources = Source.objects.select_related("store")
    if not (source := sources.filter(store__slug=store, platform=platform).first()):
        return False
    topic, signature = (headers.get(name, "") for name in HEADERS[platform])
    now = timezone.now()
    if not _is_signed(source, body, signature):
        if signature and not (source.refused_at and source.refused_at > now - NOTE_REFUSALS_EVERY):
            source.change(refused_at=now)
        return False
    with transaction.atomic():
        Delivery.objects.create(source=source, topic=topic[:100], body=body)
        enqueue("apply-webhooks", store)
        source.change(delivered_at=now)
    return True


def apply_waiting(store: str) -> bool:
    """Applies the oldest deliveries, and says whether others are left."""
    waiting = Delivery.objects.filter(source__store__slug=store, waits_for="")
    for pk in list(waiting.order_by("pk").values_list("pk", flat=True)[:AT_ONCE]):
        if delivery := waiting.filter(pk=pk).first():
            _apply(delivery)
    return waiting.exists()


def _is_signed(source: Source, body: bytes, signature: str) -> bool:
    keys = [source.secrets[name] for name in SIGNING_SECRETS if name in source.secrets]
    expected = (b64encode(hmac.digest(key.encode(), body, "sha256")) for key in keys)
    return any(hmac.compare_digest(each, signature.encode()) for each in expected)


@transaction.atomic
def _apply(delivery: Delivery) -> None:
    """One that cannot be read is reported and dropped, or it would hold up all that follow."""
    source = delivery.source
    source.store.lock()
    try:
        changes = connector_for(source).read_delivery(delivery)
        if not changes.waits_for:
            store_changes(source, changes)
    except (*UNREADABLE, DataError) as error:
        log.warning("A %r delivery was unreadable: %s", delivery.topic, type(error).__name__)
        changes = Changes(problems=[f"A “{delivery.topic}” webhook could not be read."])
    for kind, id_ in changes.look_ups if source.url else ():
        enqueue("look-up", source.store.slug, source=source.pk, record=kind, id_=id_)
    if changes.problems:
        source.change(delivery_error=changes.problems[0], delivery_error_at=timezone.now())
    if changes.waits_for:
        source.deliveries.filter(pk=delivery.pk).update(waits_for=" ".join(changes.waits_for))
    else:
        delivery.delete()
