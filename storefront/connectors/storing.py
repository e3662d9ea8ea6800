"""Hands a source's changes to the writer."""

from dataclasses import replace

from django.db import transaction

from storefront.connectors import removals
from storefront.connectors.changes import ORDERS, PRODUCTS, Changes, RefundRecord
from storefront.connectors.models import Source
from storefront.customers.models import Event
from storefront.importing.models import OrderVersion
from storefront.importing.records import OrderRecord, ProductRecord
from storefront.importing.writers import (
    Writer,
    refund_lines,
    write_customers,
    write_orders,
    write_products,
)
from storefront.importing.writers.lines import products_of_lines
from storefront.importing.writers.merging import has_catalogue, lives_on_events, withdraw_stand_ins
from storefront.jobs.queue import enqueue


@transaction.atomic
def store_changes(source: Source, changes: Changes) -> list[int | str]:
    """Returns what was listed: products by primary key, and the others by their platform ids."""
    writer = Writer(source.store, source.platform)
    source.store.lock()
    deleted = removals.note_deletions(source, changes)
    pks = _write_products(writer, [deleted.product(each) for each in changes.products])
    write_customers(writer, changes.customers)
    buyers = removals.buyers_of(source, changes.anonymised)
    orders = [deleted.order(_priced(source, *each)) for each in changes.orders]
    write_orders(writer, orders)
    for refund in changes.refunds:
        _refund(writer, refund)
    removals.remove(writer, source, changes, deleted, buyers)
    _release_waiting(source, changes)
    accounts = [customer["platform_id"] for customer in changes.customers]
    return [*filter(None, pks), *accounts, *(o.platform_id for o in orders), *changes.skipped]


def _write_products(writer: Writer, records: list[ProductRecord]) -> list[int | None]:
    is_first = records and not has_catalogue(writer.store)
    lived_on_events = bool(is_first and lives_on_events(writer.store))
    pks = write_products(writer, records)
    if is_first:
        withdraw_stand_ins(writer, (False, lived_on_events))
    return pks


def _priced(source: Source, order: OrderRecord, currency: str) -> OrderRecord:
    """Prices in another currency are left out. Without an API, the first sale sets it."""
    store = source.store
    if not currency or currency == store.currency or order.status != "sale":
        return order
    if source.url or Event.objects.filter(store=store, kind=Event.Kind.PURCHASE).exists():
        return replace(order, lines=[replace(line, price=None) for line in order.lines])
    store.currency = currency
    store.clean_fields()
    store.save(update_fields=["currency"])
    return order


def _refund(writer: Writer, refund: RefundRecord) -> None:
    """A copy of the order that is no older than the refund has it already."""
    orders = OrderVersion.objects.filter(store=writer.store, platform_id=refund.order)
    if order := orders.filter(status="sale", version__lt=refund.made_at).first():
        quantities = dict[int, int]()
        for line, pk in zip(refund.lines, products_of_lines(writer, refund.lines), strict=True):
            if pk:
                quantities[pk] = quantities.get(pk, 0) + line.quantity
        refund_lines(writer, order.order_id, quantities, refund.id)


def _release_waiting(source: Source, changes: Changes) -> None:
    came = [f"{PRODUCTS} {each.get('platform_id')}" for each in changes.products]
    came += [f"{ORDERS} {order.platform_id}" for order, _ in changes.orders]
    if source.deliveries.filter(waits_for__in=came).update(waits_for=""):
        enqueue("apply-webhooks", source.store.slug)
