"""Deletions and erasures. They come with no version, and perhaps before what they delete, so
each is remembered and set against the records that follow."""

from dataclasses import dataclass, replace
from datetime import datetime

from django.db.models import Q
from django.utils import timezone

from storefront.catalogue.ids import order_key
from storefront.connectors.changes import CUSTOMERS, ORDERS, PRODUCTS, Changes, Key, product_update
from storefront.connectors.models import Deletion, Source
from storefront.customers.models import Customer, Event
from storefront.customers.privacy import erase
from storefront.importing.records import OrderRecord, ProductRecord, VariantRecord
from storefront.importing.writers import Writer, find_account, write_orders, write_products
from storefront.importing.writers.base import in_chunks
from storefront.importing.writers.refunds import purchases

BUYER = "buyer"  # of the order with this number, which may still bear an address of theirs


@dataclass(frozen=True)
class Deleted:
    times: dict[Key, datetime]

    def holds(self, kind: str, id_: str, version: datetime | None = None) -> bool:
        time = self.times.get((kind, id_))
        return time is not None and (version is None or version <= time)

    def product(self, record: ProductRecord) -> ProductRecord:
        gone = self.holds(PRODUCTS, record.get("platform_id", ""), record.get("version"))
        if gone and "product_id" in record:
            return record | {"archived": True}
        if "variants" in record:
            return record | {"variants": list(map(self._variant, record["variants"]))}
        return record

    def order(self, order: OrderRecord) -> OrderRecord:
        if self.holds(ORDERS, order.platform_id, order.version):
            return replace(order, status="cancelled")
        if self.holds(BUYER, order_key(order.order_id)):
            return replace(order, customer=None, visit_id="")
        return order

    def _variant(self, variant: VariantRecord) -> VariantRecord:
        gone = self.holds(PRODUCTS, variant.get("external_id", ""), variant.get("version"))
        return variant | {"active": False} if gone else variant


def note_deletions(source: Source, changes: Changes) -> Deleted:
    """Remembers the new ones, and returns all that bear on these changes."""
    _remember(source, [*changes.deleted, *((BUYER, order_key(n)) for n in changes.anonymised)])
    ids = {id_ for _, id_ in _keys(changes)}
    times, restored = {}, set(changes.restored)
    for chunk in in_chunks(list(ids)):
        for row in source.deletions.filter(platform_id__in=chunk):
            if (row.kind, row.platform_id) in restored:
                row.delete()
            else:
                times[row.kind, row.platform_id] = row.deleted_at
    return Deleted(times)


def buyers_of(source: Source, order_numbers: list[str]) -> set[int]:
    """Who placed these orders. The orders lose their visits, which would tell as much."""
    lines = purchases(source.store, order_numbers)
    lines.update(visit_id="")
    return set(lines.exclude(customer=None).values_list("customer", flat=True))


def remove(
    writer: Writer, source: Source, changes: Changes, deleted: Deleted, anonymised: set[int]
) -> None:
    """`anonymised` customers are erased once no order names them: a shop may anonymise only its
    old orders, but an erasure request reaches them all."""
    products = [id_ for kind, id_ in changes.deleted if kind == PRODUCTS]
    write_products(writer, [record for id_ in products for record in _without_product(id_)])
    cancel_orders(writer, [id_ for kind, id_ in changes.deleted if kind == ORDERS])
    accounts = {id_ for kind, id_ in _keys(changes) if kind == CUSTOMERS}
    gone = [find_account(source.store, id_) for id_ in accounts if deleted.holds(CUSTOMERS, id_)]
    customers = Customer.objects.filter(store=source.store)
    gone += customers.filter(pk__in=anonymised).exclude(event__kind=Event.Kind.PURCHASE)
    for address in changes.erased:
        gone += customers.filter(Q(external_id__iexact=address) | Q(email__iexact=address))
        gone.append(Customer(store=source.store, external_id=address))  # they may be yet to come
    if found := list(filter(None, gone)):
        theirs = Event.objects.filter(customer__in=[each for each in found if each.pk])
        numbers = theirs.filter(order_id__gt="").values_list("order_id", flat=True)
        _remember(source, [(BUYER, order_key(number)) for number in numbers])
        erase(*found)


def cancel_orders(writer: Writer, platform_ids: list[str]) -> None:
    write_orders(writer, [OrderRecord("", status="cancelled", platform_id=i) for i in platform_ids])


def _without_product(id_: str) -> list[ProductRecord]:
    """WooCommerce does not say whether the id is a product's or a variation's."""
    variant: VariantRecord = {"external_id": id_, "active": False}
    return [product_update(id_) | {"archived": True}, {"variants": [variant]}]


def _remember(source: Source, keys: list[Key]) -> None:
    now = timezone.now()
    Deletion.objects.bulk_create(
        [Deletion(source=source, kind=k, platform_id=id_, deleted_at=now) for k, id_ in set(keys)],
        update_conflicts=True,
        unique_fields=["source", "platform_id", "kind"],
        update_fields=["deleted_at"],
    )


def _keys(changes: Changes) -> list[Key]:
    keys = [*changes.deleted, *changes.restored]
    for product in changes.products:
        keys += [(PRODUCTS, product.get("platform_id", ""))]
        keys += [(PRODUCTS, each.get("external_id", "")) for each in product.get("variants", ())]
    people = [*changes.customers, *(o.customer for o, _ in changes.orders if o.customer)]
    keys += [(CUSTOMERS, each.get("platform_id", "")) for each in people]
    for order, _ in changes.orders:
        keys += [(ORDERS, order.platform_id), (BUYER, order_key(order.order_id))]
    return keys
