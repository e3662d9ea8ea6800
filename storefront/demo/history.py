"""Stores the simulated shoppers and their year."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from django.utils import timezone

from storefront.catalogue.models import Product, Store
from storefront.customers.bulk import load_rows, stamp
from storefront.customers.models import Customer, Event, Order, OrderLine
from storefront.demo.simulation.people import Person
from storefront.demo.simulation.year import Visit

Life = tuple[Person, list[Visit]]

EVENT_COLUMNS = (
    "store_id customer_id product_id kind timestamp value quantity price visit_id order_id"
).split()
KINDS = {label: kind for kind, label in Event.Kind.choices}


class Call(NamedTuple):
    customer: Customer
    id: str
    visit: Visit


def write_history(store: Store, lives: list[Life]) -> list[Call]:
    """Returns the visits, oldest first."""
    products = {product.external_id: product for product in Product.objects.filter(store=store)}
    customers = Customer.objects.bulk_create(_customer(store, *life) for life in lives)
    calls = [
        Call(customer, f"simulated-{person.number}-{number}", visit)
        for customer, (person, visits) in zip(customers, lives, strict=True)
        for number, visit in enumerate(visits, 1)
    ]
    calls.sort(key=lambda call: call.visit.start)
    numbers = _write_orders(store, calls, products)
    load_rows(Event, EVENT_COLUMNS, _event_rows(store, calls, products, numbers), may_exist=False)
    return calls


def _customer(store: Store, person: Person, visits: list[Visit]) -> Customer:
    return Customer(
        store=store,
        external_id=f"shopper-{person.number:04}",
        name=f"{person.name} (simulated)" if person.name else f"Shopper {person.number:04}",
        email=f"shopper{person.number:04}@example.com",
        mail_consent=person.consents,
        demographics=person.demographics,
        simulated=True,
        persona=person.persona,
        created_at=visits[0].start if visits else timezone.now(),
    )


def _write_orders(store: Store, calls: list[Call], products: dict[str, Product]) -> dict[str, str]:
    """Returns each order's number, by its visit's id."""
    paid = [(who, key, bought) for who, key, visit in calls if (bought := visit.did("purchase"))]
    numbers = {key: f"SIM-{number:05}" for number, (_, key, _) in enumerate(paid, 1)}
    orders = Order.objects.bulk_create(
        Order(store=store, number=numbers[key], customer=customer, placed_at=bought[0].when)
        for customer, key, bought in paid
    )
    lines = (
        (order.pk, product.pk, product.name, product.price, 1)
        for order, (_, _, bought) in zip(orders, paid, strict=True)
        for product in (products[act.product] for act in bought)
    )
    load_rows(OrderLine, ["order_id", "product_id", "name", "price", "quantity"], lines, False)
    return numbers


def _event_rows(
    store: Store, calls: list[Call], products: dict[str, Product], numbers: dict[str, str]
) -> Iterator[tuple[Any, ...]]:
    for customer, key, visit in calls:
        for deed, product_id, when, stars in visit.acts:
            product, sold = products[product_id], deed == "purchase"
            what = store.pk, customer.pk, product.pk, KINDS[deed], stamp(when), stars
            quantity, price, order = (1, product.price, numbers[key]) if sold else (None, None, "")
            yield *what, quantity, price, key, order
