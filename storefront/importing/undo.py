"""Takes back a store's latest import, by reversing the changes that its writers noted.

What has happened since stays: a value that was changed again, a live event with its product and
customer, an erasure, an unsubscribe, a refund, and an order that the platform has sent anew.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.apps import apps
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from storefront.catalogue.ids import order_key, order_spellings
from storefront.catalogue.models import Category, Product, Store
from storefront.customers.bulk import delete_rows, insert_rows, still_stored
from storefront.customers.locks import loading_alone
from storefront.customers.models import Customer, Event
from storefront.importing.models import Change, Import, OrderVersion, Refund, Upload
from storefront.importing.writers.base import (
    CREATED,
    UPDATED,
    Row,
    Writer,
    for_database,
    in_chunks,
    plain,
    rows_of,
    set_values,
)
from storefront.importing.writers.merging import PARTS, links_to
from storefront.importing.writers.people import outdate
from storefront.importing.writers.refunds import apply_line_refunds

KEPT_FOR = timedelta(days=7)
ABOUT_FILES = "importing.OrderExport", "importing.SavedMapping"  # no part of the store itself
UNLINKED = {"visit_id": "", "event_id": ""}  # as an erasure leaves a purchase
SCALE = {"rating_min", "rating_max"}


def begin(store: Store, files: str) -> Import:
    """A new import, unless the one before was interrupted: this one then continues it."""
    expired().filter(store=store).delete()
    record, _ = Import.objects.update_or_create({"files": files}, store=store, finished=False)
    return record


@transaction.atomic
def finish(record: Import) -> None:
    """Forgets the earlier imports. One that changed nothing keeps the last that did."""
    imports = Import.objects.filter(store=record.store_id)
    real = Change.objects.filter(made_by__in=imports).exclude(table__in=ABOUT_FILES)
    forgotten = imports.exclude(pk=record.pk)
    if not real.filter(made_by=record).exists():
        forgotten = forgotten.exclude(pk__in=real.values("made_by"))
        Change.objects.filter(made_by__in=forgotten).update(made_by=record)
    forgotten.delete()
    imports.filter(pk=record.pk).update(finished=True)


def latest(store: Store) -> Import | None:
    return Import.objects.filter(store=store).exclude(pk__in=expired()).order_by("pk").last()


def expired() -> QuerySet[Import]:
    return Import.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)


def undo(store: Store, expected: int | None = None) -> Import:
    """Returns the import that it took back. If it is interrupted, running it again completes it."""
    with loading_alone(store.slug):
        record = latest(store)
        if record is None or expected not in (None, record.pk):
            raise ValidationError(
                f"There is nothing to undo in {store.slug!r}. Only a store's latest import can be "
                f"taken back, once, and for {KEPT_FOR.days} days."
            )
        used: dict[Any, set[int]] = {}
        for pk in record.changes.order_by("-pk").values_list("pk", flat=True):
            with transaction.atomic():
                store.lock()
                if change := Change.objects.filter(pk=pk).first():  # an erasure may have taken it
                    _reverse(store, change, used)
                    change.delete()
        apply_line_refunds(Writer(store))
        with transaction.atomic():
            Product.objects.filter(store=store).mark_changed()
            Category.mark_owners([store.pk])
            Upload.objects.filter(loaded_as=record).update(undone=True)
            Import.objects.filter(pk=record.pk).delete()
    return record


def _reverse(store: Store, change: Change, used: dict[Any, set[int]]) -> None:
    model, rows = apps.get_model(change.table), json.loads(change.rows)
    if change.action == CREATED:
        for pks in in_chunks([pk for first, last in rows for pk in range(first, last + 1)], 5_000):
            _remove(store, model, pks, used)
    elif change.action == UPDATED:
        for chunk in in_chunks(rows):
            _set_back(store, change.made_by, model, chunk)
    else:
        _put_back(change.made_by, model, rows)


def _remove(store: Store, model: Any, pks: Sequence[int], used: dict[Any, set[int]]) -> None:
    """`used` remembers the products that events name, since no index finds them."""
    rows = model._base_manager.filter(pk__in=pks)
    if model is Event:
        outdate(set(rows.values_list("customer", flat=True)) - {None})
    if model is Customer:
        _remove_customers(rows)
        return
    kept = set[int]()
    for other, column in links_to(model) if model in (Product, Category) else ():
        linked = other._base_manager.filter(**{f"{column}__in": pks}).order_by()
        if other is Event:
            events = Event.objects.filter(store=store).values_list("product", flat=True)
            used[Product] = used[Product] if Product in used else set(events.distinct())
            kept |= used[Product]
        elif model is Category or other not in PARTS:
            kept.update(linked.values_list(column, flat=True))
    gone = [pk for pk in pks if pk not in kept]
    if model is Product:
        Product.objects.filter(pk__in=kept.intersection(pks)).update(described=False)
        for part in PARTS:
            part._base_manager.filter(product__in=gone).delete()
        Category.mark_owners([store.pk])
    delete_rows(model, gone)


def _remove_customers(customers: QuerySet[Customer]) -> None:
    """One who has since acted or objected stays, without what the import told of them."""
    acted = Q(pk__in=Event.objects.filter(customer__in=customers).values("customer"))
    objected = Q(unsubscribed_at__isnull=False) | Q(personalised=False)
    strangers = customers.filter(user=None)
    strangers.exclude(acted | objected).delete()
    strangers.update(name="", mail_consent=False, demographics={})
    strangers.filter(unsubscribed_at=None).update(email="")


def _set_back(store: Store, record: Import, model: Any, changes: Sequence[Any]) -> None:
    query = model._base_manager.filter(pk__in=[pk for pk, _, _ in changes])
    current, restored = {row["id"]: row for row in rows_of(query)}, dict[int, Row]()
    for pk, old, new in (change for change in changes if change[0] in current):
        values = {name: old[name] for name in new if plain(current[pk][name]) == new[name]}
        if "reprice_at" in new and "reprice_at" not in values:  # its sale has begun since
            values["reprice_at"] = timezone.now()
        refused = current[pk].get("consent_refused_at")
        if current[pk].get("unsubscribed_at") or (refused and refused > record.created_at):
            values.pop("mail_consent", None)
        if model is Store and not _ratings_fit(store, current[pk] | values):
            values = {name: value for name, value in values.items() if name not in SCALE}
        restored |= {pk: values} if values else {}
    if model is Product and any("external_id" in values for values in restored.values()):
        for pk, values in restored.items():  # the old id may have been given to another since
            with suppress(IntegrityError), transaction.atomic():
                set_values(model, {pk: values})
    else:
        set_values(model, restored)
    if model is Store:
        Store.objects.filter(pk=store.pk).update()
    owner = "id" if model is Customer else "customer_id"
    outdate({current[pk].get(owner) or 0 for pk in restored})


def _put_back(record: Import, model: Any, rows: list[Row]) -> None:
    """A row whose owner has gone stays away. A purchase comes back without an erased customer."""
    for field in model._meta.concrete_fields:
        if field.is_relation:
            column = field.attname
            there = still_stored(field.related_model, {row[column] for row in rows} - {None})
            for row in rows if field.null else ():
                if row[column] and row[column] not in there:
                    row |= {column: None} | (UNLINKED if model is Event else {})
            rows = [row for row in rows if row[column] is None or row[column] in there]
    if model is Event:
        newer = _changed_since(record, {row["order_id"] for row in rows})
        rows = [row for row in rows if order_key(row["order_id"]) not in newer]
        outdate({row["customer_id"] for row in rows} - {None})
    if rows:
        insert_rows(model, list(rows[0]), [list(map(for_database, row.values())) for row in rows])


def _changed_since(record: Import, order_ids: set[str]) -> set[str]:
    """The orders that the platform has sent, or the API has refunded, since the import."""
    since = {"store": record.store_id, "order_id__in": order_spellings(order_ids)}
    sent = OrderVersion.objects.filter(**since, written_at__gt=record.created_at)
    refunded = Refund.objects.filter(**since, written_at__gt=record.created_at)
    ids = [*sent.values_list("order_id", flat=True), *refunded.values_list("order_id", flat=True)]
    return set(map(order_key, ids))


def _ratings_fit(store: Store, settings: Row) -> bool:
    ratings = Event.objects.filter(store=store, kind=Event.Kind.RATING)
    return not ratings.exclude(
        value__range=(settings["rating_min"], settings["rating_max"])
    ).exists()
