"""A customer's rights: to see all that is kept about them, and to be forgotten."""

import json
import secrets
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from axes.models import AccessAttempt
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.contrib.contenttypes.models import ContentType
from django.core.serializers.json import DjangoJSONEncoder
from django.db import models, transaction
from django.db.models.functions import Lower
from django.dispatch import Signal

from storefront.catalogue.models import Category, Product, Store
from storefront.customers.bulk import update_rows
from storefront.customers.logins import username
from storefront.customers.models import Customer, Erasure, ErasureKey, Event, Order

Record = dict[str, Any]
MAX_LOOKED_UP = 2_000  # for more names than this, all of a store's digests are read
PUBLIC_NAMES = {Product: "external_id", Category: "path"}
BOOKKEEPING = {"store", "user", "revision", "refresh_at", "customer_revision", "build_folder"}
BOOKKEEPING |= {"guest_basket"}
SECRETS = {"password_digest", "body"}  # a mail's body may hold a password link
PRODUCT_KEYS = {"customers.Basket.lines", "serving.Impression.products"}  # held as JSON or text

# Sent with `stores`, for the apps above that hold personal data without a link to its customer.
erasing = Signal()


def export_customer(customer: Customer) -> Record:
    """Everything known of them, ready for JSON.

    Tables are found through model relations, so one that a higher app adds is never left out.
    """
    products = Product.objects.filter(store=customer.store_id).values_list("pk", "external_id")
    ids = {str(pk): id_ for pk, id_ in products}
    (profile,) = _records(Customer.objects.filter(pk=customer.pk), "", ids)[customer.pk]
    login = User.objects.filter(pk=customer.user_id or 0)
    known = {
        "store": customer.store.slug,
        "customer_id": profile.pop("external_id"),
        "login": login.values("username", "email", "date_joined", "last_login").first(),
        "interests": list(customer.interests.values_list("path", flat=True)),
        **profile,
    }
    return dict(json.loads(json.dumps(known, cls=DjangoJSONEncoder)))


@transaction.atomic
def erase(*customers: Customer) -> None:
    """Deletes them and every row that depends on them. Orders and purchases stay, unlinked.

    A login goes too, unless it is staff's or another store still uses it.
    """
    _remember_erasure(customers)
    # The lock keeps the impression log from adding rows between finding theirs and deleting them.
    theirs = Customer.objects.filter(pk__in=[customer.pk for customer in customers])
    pks = list(theirs.select_for_update().values_list("pk", flat=True))
    erasing.send(Customer, stores=Store.objects.filter(pk__in={c.store_id for c in customers}))
    Order.objects.filter(customer__in=pks).update(visit_id="", guest_basket=None)
    _unlink_purchases(pks)
    theirs.delete()
    edits = LogEntry.objects.filter(content_type=ContentType.objects.get_for_model(Customer))
    edits.filter(object_id__in=pks).update(object_repr="An erased customer")
    logins = User.objects.filter(pk__in=[each.user_id for each in customers if each.user_id])
    unused = logins.filter(is_staff=False, is_superuser=False, customer__isnull=True)
    _delete_failed_sign_ins(customers, unused)
    unused.delete()


def erased_among(store: Store, ids_or_emails: Iterable[str]) -> set[str]:
    """Those of these ids and addresses that were erased in this store."""
    names = set(filter(None, ids_or_emails))
    if not names or not (key := ErasureKey.objects.filter(store=store).first()):
        return set()
    by_name = {name: key.digest(name) for name in names}
    erasures = Erasure.objects.filter(store=store)
    if len(by_name) <= MAX_LOOKED_UP:
        erasures = erasures.filter(digest__in=by_name.values())
    erased = set(erasures.values_list("digest", flat=True))
    return {name for name, digest in by_name.items() if digest in erased}


def _remember_erasure(customers: Sequence[Customer]) -> None:
    stores = {customer.store_id for customer in customers}
    keys = {pk: ErasureKey.objects.get_or_create(store_id=pk)[0] for pk in stores}
    Erasure.objects.bulk_create(
        [
            Erasure(store_id=customer.store_id, digest=keys[customer.store_id].digest(name))
            for customer in customers
            for name in filter(None, (customer.external_id, customer.email))
        ],
        ignore_conflicts=True,
    )


def _unlink_purchases(customer_pks: list[int]) -> None:
    """Makes them a guest's. Lines that only a visit or a day held together get an order id."""
    purchases = Event.objects.filter(customer__in=customer_pks, kind=Event.Kind.PURCHASE)
    order_ids = defaultdict[object, str](lambda: f"order-{secrets.token_hex(8)}")
    loose = purchases.filter(order_id="").values_list("pk", "customer", "visit_id", "timestamp")
    numbered = [
        (order_ids[customer, visit or (time and time.date())], pk)
        for pk, customer, visit, time in loose
    ]
    update_rows(Event, ["order_id"], numbered)
    purchases.update(customer=None, visit_id="", event_id="")


def _delete_failed_sign_ins(customers: Sequence[Customer], logins: models.QuerySet[User]) -> None:
    """Each holds an address and an IP address, even if the customer never had a login."""
    names = {name.lower() for name in logins.values_list("username", flat=True)}
    for customer in customers:
        if customer.email:
            names |= {customer.email.lower(), username(customer.store_id, customer.email)}
    AccessAttempt.objects.alias(typed=Lower("username")).filter(typed__in=names).delete()


def _records(rows: models.QuerySet[Any], link: str, ids: dict[str, str]) -> dict[Any, list[Record]]:
    """The rows by the owner that `link` names, each with the rows that depend on it in turn."""
    columns = dict(_columns(rows.model, link))
    dependants = {name: _records(theirs, back, ids) for name, theirs, back in _dependants(rows)}
    records = defaultdict(list)
    for pk, owner, *cells in rows.order_by("pk").values_list("pk", link or "pk", *columns):
        record = {
            field.name: _readable(field, cell, ids)
            for field, cell in zip(columns.values(), cells, strict=True)
        }
        records[owner].append(record | {name: found[pk] for name, found in dependants.items()})
    return records


def _readable(field: Any, cell: Any, ids: dict[str, str]) -> Any:
    if str(field) not in PRODUCT_KEYS:
        return dict(field.flatchoices).get(cell, cell) if field.choices else cell
    if isinstance(cell, dict):
        return {ids[pk]: value for pk, value in cell.items() if pk in ids}
    return [ids[pk] for pk in cell.split() if pk in ids]


def _columns(model: type[models.Model], link: str) -> Iterator[tuple[str, Any]]:
    for field in model._meta.concrete_fields:
        internal = isinstance(field, models.AutoField | models.BinaryField)
        if not internal and field.name != link and field.name not in BOOKKEEPING | SECRETS:
            public = PUBLIC_NAMES.get(field.related_model)  # type: ignore[arg-type]
            yield (f"{field.name}__{public}" if public else field.attname), field


def _dependants(rows: models.QuerySet[Any]) -> Iterator[tuple[str, models.QuerySet[Any], str]]:
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel) and relation.field.name not in BOOKKEEPING:
            model: Any = relation.related_model
            if not model._meta.auto_created and model is not rows.model:
                link, name = relation.field.name, str(model._meta.verbose_name_plural)
                yield name.replace(" ", "_"), model.objects.filter(**{f"{link}__in": rows}), link
