"""Small stores in the test database."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal

from django.utils import timezone

from storefront.catalogue.models import Category, Product, Store
from storefront.customers.models import Customer, Event
from storefront.customers.recording import NewEvent, record
from storefront.serving.training.building import build_engine
from storefront.serving.training.rebuild import rebuild

DEMO_END = datetime(2026, 12, 1, 12, tzinfo=UTC)  # so that every run simulates the same shoppers
GENRES = {"jazz": "Music", "rock": "Music", "crime": "Books"}
PER_GENRE = 12


def two_aisle_store(slug="shop", rated=False, customers=45):
    """Products jazz-0 to crime-11. Customer c0 buys jazz, c1 rock, c2 crime, c3 jazz, and so on."""
    rng = random.Random(0)
    store = Store.objects.create(slug=slug, name=slug.title())
    shelves = {}
    for genre, aisle in GENRES.items():
        parent, _ = Category.objects.get_or_create(store=store, name=aisle, parent=None)
        category = Category.objects.create(store=store, name=genre.title(), parent=parent)
        shelves[genre] = Product.objects.bulk_create(
            Product(
                store=store,
                external_id=f"{genre}-{number}",
                name=f"{genre.title()} title {number}",
                price=Decimal(10 + number),
                cost=Decimal(6),
            )
            for number in range(PER_GENRE)
        )
        category.products.set(shelves[genre])
    events = []
    for number in range(customers):
        genre = list(GENRES)[number % 3]
        customer = Customer.objects.create(
            store=store, external_id=f"c{number}", email=f"c{number}@example.com"
        )
        own = rng.sample(shelves[genre], 6)
        for at, product in enumerate(own):
            when = timezone.now() - timedelta(days=1 + number % 20 + 20 * (at // 3))
            common = {"customer_id": customer.pk, "product_id": product.pk, "timestamp": when}
            order = {"order_id": f"o{number}-{at // 3}", "quantity": 1, "price": product.price}
            events.append(NewEvent(Event.Kind.PURCHASE, **common, **order))
            if rated:
                events.append(NewEvent(Event.Kind.RATING, value=rng.choice([4, 5]), **common))
        others = [product for kind in GENRES if kind != genre for product in shelves[kind]]
        for product in rng.sample(others, 10 if rated else 0):
            panned = {"value": rng.choice([1, 2]), "timestamp": when}
            events.append(NewEvent(Event.Kind.RATING, product.pk, customer.pk, **panned))
    record(store, events)
    return store


def build(store, *engines):
    """Rebuilds these engines, and leaves no job waiting."""
    rebuild(store, list(engines), build_engine)


def product(store, product_id):
    return Product.objects.get(store=store, external_id=product_id)


def sell_together(store, *product_ids, orders=8):
    """Records guests' orders of just these products: more than chance would explain."""
    for order in range(orders):
        for product_id in product_ids:
            act(store, "purchase", product_id, order_id=f"{product_ids[0]}-together-{order}")


def act(store, kind, product_id, customer_id=None, **fields):
    """Records one event, such as `act(store, "rating", "jazz-1", "c0", value=5)`."""
    if customer_id:
        customer, _ = Customer.objects.get_or_create(store=store, external_id=customer_id)
        fields["customer_id"] = customer.pk
    record(store, [NewEvent(Event.Kind[kind.upper()], product(store, product_id).pk, **fields)])
