"""Who a browser is in one store: a guest with a basket, a customer, or a simulated shopper.

A browser holds a secret for each store. Django's session is left to staff, so that trying the
shop never signs anyone out of the console.
"""

import hashlib
import json
import secrets
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.crypto import salted_hmac

from storefront.catalogue.models import Store
from storefront.customers import baskets
from storefront.customers.bulk import stamp
from storefront.customers.models import Basket, Customer, Event, Order, Visitor
from storefront.customers.recording import best_effort, join_visit, mark_changed

KEPT_FOR = timedelta(days=60)
SEEN_EVERY = timedelta(days=1)
# Every page runs this, and the ORM would spend a tenth of the page's time composing it.
IDENTIFY = """
    SELECT v.seen_at > %s, v.password_digest, u.password, COALESCE(u.is_active, TRUE),
        b.id, CAST(b.lines AS text), b.stamp,
        c.id, c.external_id, c.name, c.simulated, c.personalised
    FROM customers_visitor v JOIN customers_basket b ON b.id = v.basket_id
        LEFT JOIN customers_customer c ON c.id = v.customer_id
        LEFT JOIN auth_user u ON u.id = c.user_id
    WHERE v.key = %s AND v.store_id = %s"""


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
    """Finds a browser's session in one statement. None if it is unknown or no longer holds."""
    key, now = digest(secret), timezone.now()
    with connection.cursor() as cursor:
        cursor.execute(IDENTIFY, [stamp(now - SEEN_EVERY), key, store.pk])
        found = cursor.fetchone()
    if found is None:
        return None
    seen_lately, signed_in_with, password, active, basket, lines, contents, *customer = found
    if signed_in_with != digest(password) or not active:
        return None
    if not seen_lately:
        with best_effort():
            Visitor.objects.filter(key=key).update(seen_at=now)
    quantities = {int(pk): quantity for pk, quantity in json.loads(lines).items()}
    return Identity(basket, quantities, contents, *(customer if customer[0] else ()))


@transaction.atomic
def create_guest_session(store: Store, visit_id: str) -> tuple[str, int]:
    """A guest's secret and basket. Requests that one visit sends at once get the same ones."""
    secret = salted_hmac("guest session", f"{store.pk} {visit_id}", algorithm="sha256").hexdigest()
    new = {"store": store, "basket": lambda: Basket.objects.create(store=store)}
    return secret, Visitor.objects.get_or_create(new, key=digest(secret))[0].basket_id


@transaction.atomic
def create_session(store: Store, customer: Customer) -> tuple[str, int]:
    """The secret and basket of a new sign-in. A simulated shopper's basket is never shared."""
    if customer.simulated:
        basket = Basket.objects.create(store=store)
    else:
        basket, _ = Basket.objects.get_or_create(store=store, customer=customer)
    secret = secrets.token_urlsafe(32)
    Visitor.objects.create(
        key=digest(secret),
        store=store,
        customer=customer,
        basket=basket,
        password_digest=digest(customer.user.password if customer.user else None),
    )
    return secret, basket.pk


def guest_orders(store_pk: int, visit_id: str, guest: Identity) -> QuerySet[Order]:
    """What this browser ordered without an account."""
    own = Q(guest_basket=guest.basket_pk or 0) | Q(visit_id=visit_id)
    return Order.objects.filter(own, store=store_pk, customer=None)


@transaction.atomic
def merge_guest(customer: Customer, visit_id: str, guest: Identity, basket_pk: int) -> bool:
    """Gives the customer what they did as a guest. Says whether two baskets were merged."""
    orders = guest_orders(customer.store_id, visit_id, guest)
    numbers = list(orders.values_list("number", flat=True))
    orders.update(customer=customer, guest_basket=None)
    purchases = Event.objects.filter(store=customer.store_id, order_id__in=numbers, order_id__gt="")
    purchases.update(customer=customer)
    if customer.personalised:
        join_visit(customer, visit_id)
    mark_changed([customer.pk])
    return guest.basket_pk is not None and baskets.merge(guest.basket_pk, basket_pk)


def delete_session(secret: str) -> None:
    Visitor.objects.filter(key=digest(secret)).delete()


def prune() -> None:
    """A customer's own basket stays for as long as the customer does."""
    Visitor.objects.filter(seen_at__lt=timezone.now() - KEPT_FOR).delete()
    Basket.objects.filter(customer=None, visitor=None).delete()
