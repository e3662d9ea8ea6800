"""Who a browser is in one store: a guest with a basket, a customer, or a simulated shopper.

A browser holds a secret for each store. Django's session is left to staff, so that trying the
shop never signs anyone out of the console.
"""

import hashlib
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.customers import baskets
from storefront.customers.models import Basket, Customer, Order, Visitor
from storefront.customers.recording import join_visit

KEPT_FOR = timedelta(days=60)
SEEN_EVERY = timedelta(days=1)


@dataclass(frozen=True)
class Identity:
    basket_pk: int | None = None
    quantities: dict[int, int] = field(default_factory=dict)
    stamp: str = ""
    customer_pk: int | None = None
    customer_id: str = ""
    name: str = ""
    simulated: bool = False
    personalised: bool = True

    @property
    def owner_pk(self) -> int | None:
        """Whose events these are. Visitors share a simulated shopper, so none may change one."""
        return None if self.simulated else self.customer_pk


def digest(secret: str | None) -> str:
    return hashlib.sha256(secret.encode()).hexdigest() if secret else ""


def identify(store: Store, secret: str) -> Identity | None:
    """One statement. None if the secret is unknown here, or its sign-in no longer holds."""
    visitor = Visitor.objects.filter(key=digest(secret), store=store.pk)
    rows = visitor.values_list(
        "seen_at",
        "password_digest",
        "customer__user__password",
        "customer__user__is_active",
        "basket",
        "basket__lines",
        "basket__stamp",
        "customer",
        "customer__external_id",
        "customer__name",
        "customer__simulated",
        "customer__personalised",
    )
    for seen_at, signed_in_with, password, active, basket, lines, stamp, *customer in rows:
        if signed_in_with != digest(password) or active is False:
            return None
        if seen_at < timezone.now() - SEEN_EVERY:
            visitor.update(seen_at=timezone.now())
        quantities = {int(pk): quantity for pk, quantity in lines.items()}
        return Identity(basket, quantities, stamp, *(customer if customer[0] else ()))
    return None


@transaction.atomic
def admit(store: Store, customer: Customer | None = None) -> tuple[str, int]:
    """A new visitor's secret and basket."""
    if customer and not customer.simulated:
        basket, _ = Basket.objects.get_or_create(store=store, customer=customer)
    else:
        basket = Basket.objects.create(store=store)
    secret = secrets.token_urlsafe(32)
    password = customer.user.password if customer and customer.user else None
    Visitor.objects.create(
        key=digest(secret),
        store=store,
        customer=customer,
        basket=basket,
        password_digest=digest(password),
    )
    return secret, basket.pk


@transaction.atomic
def adopt(customer: Customer, visit_id: str, guest: Identity, basket_pk: int) -> bool:
    """Gives the customer what they did as a guest. Says whether two baskets were merged."""
    orders = Order.objects.filter(store=customer.store_id, visit_id=visit_id, customer=None)
    orders.update(customer=customer)
    if customer.personalised:
        join_visit(customer, visit_id)
    return guest.basket_pk is not None and baskets.merge(guest.basket_pk, basket_pk)


def dismiss(secret: str) -> None:
    Visitor.objects.filter(key=digest(secret)).delete()


def prune() -> None:
    """A customer's own basket stays for as long as the customer does."""
    Visitor.objects.filter(seen_at__lt=timezone.now() - KEPT_FOR).delete()
    Basket.objects.filter(customer=None, visitor=None).delete()
