"""Finds what a source no longer lists, since some deletions send no webhook."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Q

from storefront.catalogue.ids import order_key
from storefront.catalogue.models import Product
from storefront.connectors.base import Connector
from storefront.connectors.changes import CUSTOMERS, ORDERS, PRODUCTS
from storefront.connectors.models import Reading
from storefront.connectors.removals import cancel_orders
from storefront.connectors.storing import store_changes
from storefront.customers.models import Event
from storefront.importing.models import OrderVersion, PlatformAccount
from storefront.importing.writers import Writer, archive_missing
from storefront.importing.writers.archiving import products_of_source

RECENT_ORDERS = timedelta(days=55)  # Shopify shows 60 days
BELIEVED_AFTER = timedelta(days=1)
FEW = 3


def remove_missing(connector: Connector, reading: Reading, started: datetime) -> list[str]:
    """Ends a full pass. If too much is missing it removes nothing, and returns a note.

    A smaller catalogue is believed once it has lasted a day, and an empty one never.
    """
    writer, kind = Writer(connector.source.store, connector.source.platform), reading.kind
    stored = STORED[kind](writer, started)
    missing = set(stored) - set(reading.seen)
    since = reading.shrunk_since or started
    plausible = len(missing) <= max(len(stored) / 5, min(FEW, len(stored) - len(missing)))
    lasting = kind == PRODUCTS and reading.seen and started - since >= BELIEVED_AFTER
    if not (plausible or lasting):
        reading.shrunk_since = since if reading.seen else None
        return [
            f"It no longer lists {len(missing):,} of its {len(stored):,} {kind}. "
            "That may be a fault, so they are kept."
        ]
    reading.shrunk_since = None
    if kind == PRODUCTS:
        rows = [row for row in products_of_source(writer) if row["id"] in missing]
        archive_missing(writer, reading.seen, complete=True, stored=rows)
    elif kind == ORDERS:
        cancel_orders(writer, sorted(map(str, missing)))
    else:
        for id_ in missing:  # an erasure cannot be undone, so the platform must confirm each
            store_changes(connector.source, connector.look_up(kind, str(id_)))
    return []


def _products(writer: Writer, started: datetime) -> Collection[int | str]:
    later = Product.objects.filter(Q(created_at__gte=started) | Q(version__gte=started))
    newer = set(later.filter(store=writer.store).values_list("pk", flat=True))
    return {row["id"] for row in products_of_source(writer)} - newer


def _customers(writer: Writer, started: datetime) -> Collection[int | str]:
    accounts = PlatformAccount.objects.filter(store=writer.store)
    return list(accounts.values_list("platform_id", flat=True))


def _orders(writer: Writer, started: datetime) -> Collection[int | str]:
    recent = started - RECENT_ORDERS, started
    lines = Event.objects.filter(store=writer.store, order_id__gt="", timestamp__range=recent)
    numbers = set(map(order_key, lines.values_list("order_id", flat=True)))
    sales = OrderVersion.objects.filter(store=writer.store, status="sale", version__range=recent)
    return [id_ for key, id_ in sales.values_list("order_id", "platform_id") if key in numbers]


STORED = {PRODUCTS: _products, CUSTOMERS: _customers, ORDERS: _orders}
