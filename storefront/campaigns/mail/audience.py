"""The target mail engine's ranking (report §2), for the console, `ira audience` and the API."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.db.models import Count

from storefront.customers.models import Customer, Event
from storefront.customers.models.activity import NOT_RETURNED
from storefront.serving.pipeline import reverse
from storefront.serving.runtime.state import StoreState

HEADER = "rank", "customer_id", "score", "email", "mail_consent"


@dataclass(frozen=True)
class Prospect:
    rank: int
    customer: Customer
    score: float

    @property
    def row(self) -> tuple[object, ...]:
        """The cells under `HEADER`."""
        customer = self.customer
        consent = "true" if consents(customer) else "false"
        return self.rank, customer.external_id, float(f"{self.score:.5g}"), customer.email, consent


def consents(customer: Customer) -> bool:
    return customer.mail_consent and customer.unsubscribed_at is None


def rank_audience(
    state: StoreState,
    products: Sequence[int] = (),
    categories: Sequence[int] = (),
    keywords: str = "",
    top: int | None = None,
    repeats: bool = False,
) -> list[Prospect]:
    """Every customer, likeliest to respond first. Raises `ValidationError` by field.

    Last, with a score of 0, come those of whom nothing is known and, unless `repeats`, those who
    already have all the products or turned them down.
    """
    if top is not None and top < 1:
        raise ValidationError({"top": "The list length is at least 1."})
    targets = reverse.matching_products(state, products, categories, keywords)
    if not targets:
        field, wanted = ("keywords", repr(keywords)) if keywords else ("products", "this choice")
        raise ValidationError({field: f"No product matches {wanted}."})
    if state.engines.get("auto") is None:  # its fallback ranks no customers
        raise ValidationError({"store": f"Build the store first: ira rebuild {state.store.slug}"})
    served = set() if repeats else _already_served(state, targets)
    matches = _matches(state, targets, keywords, top and top + len(served))
    scored = [(match.customer, match.score) for match in matches if match.customer.pk not in served]
    if top is None or len(scored) < top:
        scored += _the_rest(state, {customer.pk for customer, _ in scored}, served)
    return [Prospect(rank, *pair) for rank, pair in enumerate(scored[:top], 1)]


def _matches(
    state: StoreState, targets: list[int], keywords: str, length: int | None
) -> list[reverse.Match]:
    """The likeliest customers. Products newer than the snapshot borrow those of similar names."""
    if found := reverse.audience(state, targets, keywords, length=length):
        return found
    names = " ".join(state.catalogue.names[product] for product in targets)
    for tier in state.words.matching(state.words.known(names)):
        if found := reverse.audience(state, tier.tolist(), length=length):
            break
    return found


def _already_served(state: StoreState, targets: list[int]) -> set[int]:
    if len(targets) > reverse.BATCH:
        return set()
    pks = state.catalogue.pks[targets].tolist()
    settled = Event.objects.filter(
        NOT_RETURNED, store=state.store, product__in=pks, kind__gte=Event.Kind.PURCHASE
    )
    counts = settled.values("customer").annotate(held=Count("product", distinct=True))
    return {row["customer"] for row in counts.filter(held=len(targets))}


def _the_rest(
    state: StoreState, ranked: set[int], served: set[int]
) -> Iterator[tuple[Customer, float]]:
    customers = Customer.objects.filter(store=state.store)
    pks = set(customers.values_list("pk", flat=True)) - ranked
    found = customers.in_bulk(pks)
    return ((found[pk], 0.0) for pk in sorted(found, key=lambda pk: (pk in served, pk)))
