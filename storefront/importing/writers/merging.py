"""Hands a stand-in's sales to the product that a catalogue turns out to mean by it."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any

from django.db import IntegrityError, models, transaction
from django.db.models import F, Q

from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models import Alias, Category, Product, Store, Variant
from storefront.customers.models import Event
from storefront.importing.records import (
    FROM_EVENT,
    FROM_ORDER,
    FROM_TILL,
    PROVISIONAL,
    UNKNOWN,
    WOOCOMMERCE,
    LineRecord,
    ProductRecord,
)
from storefront.importing.writers.base import Writer, in_chunks, rows_of
from storefront.importing.writers.finding import FIELDS, PLATFORM, SKU, Finder, Found, only
from storefront.importing.writers.identity import skus_of
from storefront.importing.writers.people import outdate

STANDS_IN = Q(source__in=PROVISIONAL) | Q(described=False)
PARTS = Alias, Variant, Product.categories.through
# A few described products among many that only events name are no catalogue.
EVENT_PRODUCTS_FOR_EACH_DESCRIBED = 20


def merge_stand_ins(writer: Writer, codes: Collection[str]) -> None:
    """Merges those that one of these codes names, and those that order lines made."""
    stand_ins = Product.objects.filter(STANDS_IN, store=writer.store)
    folded = {code.casefold(): code for code in codes}
    aliases = defaultdict[int, dict[str, list[str]]](lambda: defaultdict(list))
    for pk, kind, code in Alias.objects.filter(product__in=stand_ins).values_list(
        "product", "kind", "code"
    ):
        aliases[pk][kind].append(code)
    candidates = [
        found
        for found in map(Found._make, stand_ins.values_list(*FIELDS))
        if found.source == FROM_ORDER or found.id.casefold() in folded or found.pk in aliases
    ]
    if not candidates:
        return
    theirs = (code for kinds in aliases.values() for each in kinds.values() for code in each)
    finder = Finder(writer.store, [*codes, *theirs], provisional=False)
    targets = {each.pk: _target(finder, each, aliases[each.pk], folded) for each in candidates}
    _merge(writer, {pk: target.pk for pk, target in targets.items() if target})


def make_room(writer: Writer, records: Sequence[ProductRecord]) -> None:
    """Renames the stand-in for the SKU `14`, when WooCommerce brings a product with that id."""
    if writer.source != WOOCOMMERCE:
        return
    ids = [id_ for each in records if (id_ := each.get("product_id")) not in skus_of(each)]
    named = Product.objects.filter(STANDS_IN, store=writer.store, external_id__in=ids)
    rows = rows_of(named.filter(aliases__code=F("external_id")), "id", "external_id")
    if writer.update(Product, ((r, {"external_id": id_for_sku(r["external_id"])}) for r in rows)):
        Product.objects.filter(pk__in=[row["id"] for row in rows]).mark_changed()


def id_for_sku(sku: str) -> str:
    return f"sku-{sku}"[:LONGEST_ID]


def has_catalogue(store: Store) -> bool:
    """Whether anything but sales and events has described a product."""
    products = Product.objects.filter(store=store).exclude(STANDS_IN)
    bare = Q(source=UNKNOWN, description="", categories=None, aliases=None)
    return products.exclude(bare).exists()


def lives_on_events(store: Store, new: int = 0) -> bool:
    """Whether the products that only events name are the store's range, as in a set of ratings."""
    products = Product.objects.filter(store=store, described=True)
    unnamed = Q(source=FROM_EVENT) | Q(source=UNKNOWN, name=F("external_id"))
    named = products.exclude(unnamed).count()
    return named * EVENT_PRODUCTS_FOR_EACH_DESCRIBED < products.filter(unnamed).count() + new


def withdraw_stand_ins(writer: Writer, before: tuple[bool, bool]) -> None:
    """Stops offering what a store's first catalogue lacks, as if the catalogue had come first.

    `before` is what `has_catalogue` and `lives_on_events` were.
    """
    store, changes = writer.store, {}
    if not before[0] and has_catalogue(store):
        changes[FROM_ORDER] = "active"
    if before[1] and not lives_on_events(store):
        changes[FROM_EVENT] = "described"
    for source, flag in changes.items():
        rows = rows_of(Product.objects.filter(store=store, source=source), "id", "name", flag)
        for chunk in in_chunks([row for row in rows if row[flag]]):
            with transaction.atomic():
                Product.objects.filter(pk__in=[row["id"] for row in chunk]).mark_changed()
                writer.update(Product, ((row, {flag: False}) for row in chunk))
            writer.counts.count_named("products", updated=[row["name"] for row in chunk])


def links_to(model: type[models.Model]) -> Iterator[tuple[Any, str]]:
    """Every table with a foreign key to this one, and that key's column."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ManyToOneRel):
            yield relation.related_model, relation.field.attname


def _target(
    finder: Finder, stand_in: Found, aliases: dict[str, list[str]], folded: dict[str, str]
) -> Found | None:
    if stand_in.source == FROM_ORDER:
        line = {"name": stand_in.name, "platform_id": next(iter(aliases[PLATFORM]), "")}
        skus = aliases[SKU] or [""]
        lines = (LineRecord(sku=sku, **line) for sku in skus)  # type: ignore[arg-type]
        return only({found for each in lines for found in finder.by_line(each)})
    code = next(iter(aliases[SKU]), stand_in.id)
    code = folded.get(code.casefold(), code) if stand_in.source == FROM_TILL else code
    return only(finder.by_sku(code) if aliases[SKU] else finder.by_code(code))


def _merge(writer: Writer, targets: dict[int, int]) -> None:
    for pks in in_chunks(list(targets)):
        events = Event.objects.filter(store=writer.store, product__in=pks)
        for rows in in_chunks(rows_of(events, "id", "product_id", "customer_id"), 5_000):
            writer.update(Event, ((r, {"product_id": targets[r["product_id"]]}) for r in rows))
            outdate({row["customer_id"] for row in rows} - {None})
        with transaction.atomic():
            writer.store.lock()
            for model, column in links_to(Product):
                if model is not Event:
                    _move(writer, model, column, {pk: targets[pk] for pk in pks})
            writer.delete(Product, pks)
            Category.mark_owners([writer.store.pk])
    if targets:
        writer.counts.notes.append(
            f"Products that were known only from sales or events, and have now joined their "
            f"product in the catalogue: {len(targets):,}."
        )


def _move(writer: Writer, model: Any, column: str, targets: dict[int, int]) -> None:
    """A row that the other product has already, such as its place in a rule, is dropped."""
    linked = model._base_manager.filter(**{f"{column}__in": list(targets)})
    for row in () if model in PARTS else rows_of(linked, "id", column):
        with suppress(IntegrityError), transaction.atomic():
            writer.update(model, [(row, {column: targets[row[column]]})])
    writer.delete(model, list(linked.values_list("pk", flat=True)))
