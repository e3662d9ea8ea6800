"""Shopify never undoes a refund, so an export that shows the order without it is older."""

import polars as pl

from storefront.catalogue.models import Store
from storefront.importing.batch import Batch
from storefront.importing.formats import SHOPIFY_ORDERS
from storefront.importing.models import Refund
from storefront.importing.writers.activity import SAME_DAY

REFUNDED = "another export has the order cancelled, voided or refunded"
Refunds = set[tuple[str, int | None]]


def drop_refunded(store: Store, batches: list[Batch]) -> Refunds:
    """Leaves out what any export, now or earlier, shows refunded. Returns the new refunds."""
    exports = [batch for batch in batches if batch.report.format == SHOPIFY_ORDERS.title]
    if not exports:
        return set()
    earlier = set(Refund.objects.filter(store=store.pk).values_list("order_id", "placed_at"))
    stated = {refund for batch in exports for refund in batch.refunds.items()}
    refunds = pl.DataFrame(
        list(earlier | stated), {"order_id": pl.Categorical, "placed_at": pl.Int64}, orient="row"
    )
    # Every shop starts at #1001, so the number on another day is another shop's order.
    same_day = ((pl.col("timestamp") - pl.col("placed_at")).abs() <= SAME_DAY).fill_null(True)
    for batch in exports:
        rows = batch.events.join(refunds, "order_id").filter(same_day)["row"]
        refunded = pl.col("row").is_in(rows.implode())
        batch.events = batch.report.without(batch.events, refunded, REFUNDED, fault=False)
    return stated - earlier


def remember_refunds(store: Store, refunds: Refunds) -> None:
    Refund.objects.bulk_create(
        Refund(store=store, order_id=id_, placed_at=time) for id_, time in refunds
    )
