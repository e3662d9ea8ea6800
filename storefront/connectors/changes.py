"""What a page or a delivery says has changed, in the writer's records."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Self

from storefront.connectors.errors import UNREADABLE
from storefront.importing.records import CustomerRecord, LineRecord, OrderRecord, ProductRecord

PRODUCTS, CUSTOMERS, ORDERS = "products", "customers", "orders"
Json = dict[str, Any]
Key = tuple[str, str]  # a kind of record, and an id on the platform


@dataclass(frozen=True)
class RefundRecord:
    id: str
    order: str  # its id on the platform
    made_at: datetime
    lines: list[LineRecord]  # their quantities are what came back


@dataclass
class Changes:
    products: list[ProductRecord] = field(default_factory=list)
    customers: list[CustomerRecord] = field(default_factory=list)
    orders: list[tuple[OrderRecord, str]] = field(default_factory=list)  # each with its currency
    refunds: list[RefundRecord] = field(default_factory=list)
    deleted: list[Key] = field(default_factory=list)
    restored: list[Key] = field(default_factory=list)  # known to exist now
    erased: list[str] = field(default_factory=list)  # addresses
    anonymised: list[str] = field(default_factory=list)  # orders' numbers
    look_ups: list[Key] = field(default_factory=list)  # to fetch, if the source can be asked
    waits_for: Key | None = None  # the record that must come first
    skipped: list[str] = field(default_factory=list)  # ids of listed rows that gave no record
    problems: list[str] = field(default_factory=list)

    def read_each(
        self, kind: str, rows: Iterable[Json], read: Callable[[Self, Json], None]
    ) -> Self:
        """A row that cannot be read is reported, and what is stored of it stays."""
        for row in rows:
            try:
                read(self, row)
            except UNREADABLE:
                id_ = str(row["id"]).rpartition("/")[2]
                self.problems.append(f"Of its {kind}, {id_[:40]} could not be read.")
                if kind == PRODUCTS:
                    self.products.append(product_update(id_))
                else:
                    self.skipped.append(id_)
        return self


def product_update(platform_id: str) -> ProductRecord:
    """A record that finds a product and creates none. WooCommerce's id is also the public one."""
    return {"platform_id": platform_id, "former_ids": [platform_id]}
