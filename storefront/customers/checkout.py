"""Turns a basket into an order. No payment is taken."""

from collections.abc import Iterable
from decimal import Decimal

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import F

from storefront.catalogue.models import OFFERED, Product, Store
from storefront.customers.baskets import check_available, locked
from storefront.customers.models import Event, Order, OrderLine
from storefront.customers.recording import NewEvent, record


def total_of(lines: Iterable[OrderLine]) -> Decimal:
    """The sum of the lines that have a price."""
    return sum((line.price * line.quantity for line in lines if line.price), Decimal(0))


def line_for(product: Product, quantity: int) -> OrderLine:
    return OrderLine(product=product, name=product.name, price=product.price, quantity=quantity)


@transaction.atomic
def place_order(store: Store, basket_pk: int, stamp: str, total: Decimal, visit_id: str) -> Order:
    """Orders exactly what the shopper reviewed: the contents that `stamp` names, at `total`.

    The stamp becomes the order's number, so sending it again returns the same order.
    """
    basket = locked(basket_pk)
    if placed := Order.objects.filter(store=store, number=stamp).first():
        return placed
    if basket.stamp != stamp:
        raise ValidationError("Your basket changed in another tab. Please check it again.")
    lines = _reserve(store, basket.quantities)
    if total_of(lines) != total:
        raise ValidationError("A price has changed. Please check your basket again.")
    buyer = {"customer_id": basket.customer_id} if basket.customer_id else {"guest_basket": basket}
    order = Order.objects.create(store=store, number=stamp, visit_id=visit_id, **buyer)
    for line in lines:
        line.order = order
    OrderLine.objects.bulk_create(lines)
    record(store, [_purchase(order, line) for line in lines])
    basket.fill({})
    return order


def _reserve(store: Store, quantities: dict[int, int]) -> list[OrderLine]:
    """Lowers counted stock, and returns the order's lines."""
    store.lock()
    products = Product.objects.filter(store=store, pk__in=quantities)
    wanted = list(products.order_by("pk"))
    if not wanted:
        raise ValidationError("Your basket is empty.")
    on_offer = set(products.filter(OFFERED).values_list("pk", flat=True))
    for product in wanted:
        if product.pk not in on_offer:
            raise ValidationError(f"Sorry, {product.name} is no longer available.")
        check_available(product, quantities[product.pk])
        if product.stock is not None:
            products.filter(pk=product.pk).update(stock=F("stock") - quantities[product.pk])
    return [line_for(product, quantities[product.pk]) for product in wanted]


def _purchase(order: Order, line: OrderLine) -> NewEvent:
    assert line.product_id
    return NewEvent(
        kind=Event.Kind.PURCHASE,
        customer_id=order.customer_id,
        visit_id=order.visit_id,
        order_id=order.number,
        product_id=line.product_id,
        quantity=line.quantity,
        price=line.price,
    )
