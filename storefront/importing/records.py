"""What every source's reader hands to the writer.

In the dictionaries, a key that is absent keeps its stored value. A `version` is when the source
last changed the record: an earlier one never replaces a later one.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, TypedDict

# What a product came from, besides a platform's own name. Native files and the API leave it blank.
SHOPIFY, WOOCOMMERCE, FEED = "shopify", "woocommerce", "feed"
UNKNOWN = "unknown"  # stored before sources were
# These only stand in for a product, until a catalogue describes it.
FROM_EVENT, FROM_TILL, FROM_ORDER = PROVISIONAL = "event", "till", "order"


class VariantRecord(TypedDict, total=False):
    """It is matched by its id, else by its options' values, else by its SKU."""

    external_id: str
    version: datetime | None  # by default its product's
    sku: str
    options: dict[str, str]
    price: float | None
    sale_price: float | None
    sale_starts: datetime | None
    sale_ends: datetime | None  # the first moment after the sale
    cost: float | None
    stock: int | None
    counted: bool  # False if it is untracked or sells on backorder: its stock is then ignored
    active: bool


class ProductRecord(TypedDict, total=False):
    """Without a `product_id` it only updates, and is found by its platform id, variants or SKUs."""

    product_id: str  # the public id, such as a handle. A known product takes it as its new id
    platform_id: str
    former_ids: list[str]
    version: datetime | None
    source: str  # by default the writer's
    name: str
    description: str
    categories: list[str]  # paths
    default_categories: list[str]  # for a product that has none
    price: float | None  # price, cost and stock follow from the variants unless they are given
    cost: float | None
    stock: int | None
    active: bool
    archived: bool  # by default, a record with a `product_id` restores an archived product
    described: bool
    image_url: str
    url: str
    brand: str
    attributes: dict[str, Any]  # merged with the stored ones. A blank removes one
    aliases: list[str]  # SKUs, besides those of its variants
    variants: list[VariantRecord]
    all_variants: bool  # stored variants that the record lacks are removed


class CustomerRecord(TypedDict, total=False):
    customer_id: str  # required: the public id, such as an address in lower case
    platform_id: str
    version: datetime | None  # heeded with a `platform_id`
    name: str
    email: str
    mail_consent: bool
    personalised: bool
    demographics: dict[str, Any]


@dataclass(frozen=True)
class LineRecord:
    """Give every name that the source has. A line that matches no product makes a stand-in."""

    quantity: int = 1  # as ordered
    refunded: int = 0  # of those
    price: float | None = None  # of one
    product_id: str = ""
    platform_id: str = ""
    variant_id: str = ""
    sku: str = ""
    name: str = ""


@dataclass(frozen=True)
class OrderRecord:
    """A whole order. Only a "sale" keeps its lines; "cancelled" also stands for refunded whole."""

    order_id: str  # its number, with or without `#`. A deletion may give only its `platform_id`
    lines: Sequence[LineRecord] = ()
    placed_at: datetime | None = None
    version: datetime | None = None
    status: Literal["sale", "unpaid", "cancelled"] = "sale"
    platform_id: str = ""
    customer: CustomerRecord | None = None  # creates them, and otherwise can only withdraw consent
    visit_id: str = ""
