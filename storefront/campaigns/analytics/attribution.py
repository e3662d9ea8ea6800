"""Credits a basket add or a sale to the shopper's last click on that product, within a week."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import DecimalField, F, QuerySet
from django.db.models.functions import Coalesce

from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.serving.models import Click

WINDOW = timedelta(days=7)


@dataclass(frozen=True)
class ListClick:
    """A click on a product that its list really held."""

    at: datetime
    product: int
    customer: int | None
    visit: str
    placement: str
    engine: str
    tag: str


@dataclass(frozen=True)
class Conversion:
    at: datetime
    product: int
    customer: int | None
    visit: str
    kind: int
    amount: Decimal


def list_clicks(store: Store, since: datetime, until: datetime) -> Iterator[ListClick]:
    clicks = Click.objects.filter(store=store, clicked_at__gte=since, clicked_at__lt=until)
    of_list = "products", "engines", "customer", "visit_id", "placement", "tag"
    rows = clicks.order_by("clicked_at").values_list(
        "clicked_at", "product", *(f"impression__{column}" for column in of_list)
    )
    for at, product, products, engines, customer, visit, placement, tag in rows.iterator():
        if engine := dict(zip(products.split(), engines.split(), strict=False)).get(str(product)):
            yield ListClick(at, product, customer, visit, placement, engine, tag)


def conversions(
    store: Store, since: datetime, until: datetime, *kinds: int
) -> Iterator[Conversion]:
    events: QuerySet[Any] = Event.objects.filter(
        store=store, kind__in=kinds, timestamp__gte=since, timestamp__lt=until
    )
    price = Coalesce("price", F("product__price"), output_field=DecimalField(decimal_places=3))
    rows = events.values_list(
        "timestamp", "product", "customer", "visit_id", "kind", "quantity", price
    )
    for at, product, customer, visit, kind, quantity, each in rows.iterator():
        yield Conversion(at, product, customer, visit, kind, (each or Decimal(0)) * (quantity or 1))


def attributed(
    clicks: list[ListClick], done: Iterator[Conversion]
) -> Iterator[tuple[Conversion, ListClick]]:
    """The visit is matched as well as the customer, since a guest may sign in after clicking."""
    by_shopper = defaultdict[tuple[int, object], list[ListClick]](list)
    for click in clicks:
        for who in filter(None, (click.customer, click.visit)):
            by_shopper[click.product, who].append(click)
    for conversion in done:
        earlier = [
            click
            for who in (conversion.customer, conversion.visit)
            for click in by_shopper.get((conversion.product, who), ())
            if conversion.at - WINDOW <= click.at <= conversion.at
        ]
        if earlier:
            yield conversion, max(earlier, key=lambda click: click.at)
