"""The one writer behind files, the API, webhooks and feeds. See `importing.records` for its input.

    writer = Writer(store, source=SHOPIFY)
    write_products(writer, [{"product_id": "mug", "name": "Mug"}])
    writer.counts.counts["products"]["created"]

The modules that take a file's events as frames are not imported here: web processes need no polars.
"""

from storefront.importing.writers.archiving import archive_missing
from storefront.importing.writers.base import Writer
from storefront.importing.writers.orders import write_orders
from storefront.importing.writers.people import find_account, write_customers
from storefront.importing.writers.products import write_products
from storefront.importing.writers.refunds import refund_lines, refund_order

__all__ = [
    "Writer",
    "archive_missing",
    "find_account",
    "refund_lines",
    "refund_order",
    "write_customers",
    "write_orders",
    "write_products",
]
