"""Shopify neither reuses a number nor undoes a refund, so an export without the refund is older."""

import polars as pl

from storefront.catalogue.models import Store
from storefront.importing.batch import Batch
from storefront.importing.formats import SHOPIFY_ORDERS
from storefront.importing.models import Refund

REFUNDED = "another export has the order cancelled, voided or refunded"


def drop_refunded(store: Store, batches: list[Batch]) -> set[str]:
    """Leaves out what any export, now or earlier, shows refunded. Returns the new refunds."""
    exports = [batch for batch in batches if batch.report.format == SHOPIFY_ORDERS.title]
    if not exports:
        return set()
    earlier = set(Refund.objects.filter(store=store.pk).values_list("order_id", flat=True))
    stated = {id_ for batch in exports for id_ in batch.void_lines["order_id"].unique()}
    refunded = pl.col("order_id").is_in(list(earlier | stated))
    for batch in exports:
        batch.events = batch.report.without(batch.events, refunded, REFUNDED, fault=False)
    return stated - earlier


def remember_refunds(store: Store, order_ids: set[str]) -> None:
    Refund.objects.bulk_create(Refund(store=store, order_id=id_) for id_ in order_ids)
