"""Credits a basket add or a sale to the shopper's last click on that product, within a week."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any

from django.db.models import DecimalField, Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.customers.models.activity import NOT_RETURNED
from storefront.serving.models import Click

WINDOW = timedelta(days=7)
SAME_PRESS = timedelta(seconds=30)  # a card's button stores an add and a click, in either order

Shopper = int | str  # a customer's primary key, or a guest's visit


@dataclass(frozen=True)
class ListClick:
    """A click on a product that its list really held."""

    at: datetime
    product: int
    shopper: Shopper  # whom the list was shown to; blank if unknown
    aliases: frozenset[Shopper]  # they, the visit that clicked, and whoever signed in during it
    placement: str
    engine: str
    tag: str
    repeated: bool  # the same link was followed before, in another visit


@dataclass(frozen=True)
class Conversion:
    """A basket add, or an order line net of its returns."""

    at: datetime
    product: int
    customer: int | None
    visit: str
    kind: int
    amount: Decimal


def list_clicks(store: Store, since: datetime, until: datetime) -> Iterator[ListClick]:
    clicks = Click.objects.filter(store=store, clicked_at__gte=since, clicked_at__lt=until)
    owners = visit_owners(store, clicks.values("visit_id"), clicks.values("impression__visit_id"))
    earlier = Click.objects.filter(
        impression=OuterRef("impression"), product=OuterRef("product"), pk__lt=OuterRef("pk")
    )
    of_list = "products", "engines", "customer", "visit_id", "placement", "tag"
    rows: QuerySet[Any, Any] = clicks.order_by("clicked_at").values_list(
        "clicked_at", "product", "visit_id", Exists(earlier), *(f"impression__{c}" for c in of_list)
    )
    for at, product, clicked_in, repeated, *shown in rows.iterator():
        products, engines, customer, shown_in, placement, tag = shown
        if engine := dict(zip(products.split(), engines.split(), strict=False)).get(str(product)):
            visits = shown_in, clicked_in
            aliases = frozenset(filter(None, [customer, *visits, *map(owners.get, visits)]))
            shopper = customer or shown_in
            yield ListClick(at, product, shopper, aliases, placement, engine, tag, repeated)


def visit_owners(store: Store, *visits: QuerySet[Any, Any]) -> dict[str, int]:
    """The customer of each of these visits in which somebody signed in."""
    among = Q(*(Q(visit_id__in=each) for each in visits), _connector=Q.OR)
    events = Event.objects.filter(among, store=store, visit_id__gt="", customer__isnull=False)
    return dict(events.values_list("visit_id", "customer").distinct().order_by("customer"))


def conversion_events(
    store: Store, since: datetime, until: datetime, *kinds: int
) -> QuerySet[Event]:
    return Event.objects.filter(
        NOT_RETURNED, store=store, kind__in=kinds, timestamp__gte=since, timestamp__lt=until
    )


def conversions(
    store: Store, since: datetime, until: datetime, *kinds: int
) -> Iterator[Conversion]:
    """A line without a price has the product's, and one without a quantity is one unit."""
    events: QuerySet[Any] = conversion_events(store, since, until, *kinds)
    price = Coalesce("price", F("product__price"), output_field=DecimalField(decimal_places=3))
    rows = events.values_list(
        "timestamp", "product", "customer", "visit_id", "kind", Coalesce("quantity", 1), price
    )
    for at, product, customer, visit, kind, quantity, each in rows.iterator():
        yield Conversion(at, product, customer, visit, kind, (each or Decimal(0)) * quantity)


def attributed(
    clicks: list[ListClick], conversions: Iterable[Conversion]
) -> Iterator[tuple[Conversion, ListClick]]:
    """Pairs each conversion with the click that earns it, if there is one."""
    by_shopper = defaultdict[tuple[int, object], list[ListClick]](list)
    for click in clicks:
        for alias in click.aliases:
            by_shopper[click.product, alias].append(click)
    for conversion in conversions:
        slack = SAME_PRESS if conversion.kind == Event.Kind.BASKET else timedelta(0)
        earlier = [
            click
            for alias in (conversion.customer, conversion.visit)
            for click in by_shopper.get((conversion.product, alias), ())
            if conversion.at - WINDOW <= click.at <= conversion.at + slack
        ]
        if earlier:
            yield conversion, max(earlier, key=lambda click: click.at)
