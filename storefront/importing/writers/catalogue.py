"""Stores products with their categories and aliases."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any

from django.db import transaction

from storefront.catalogue.models import (
    PATH_SEPARATOR,
    Alias,
    Category,
    Product,
    Store,
    parent_links,
)
from storefront.customers.bulk import load_rows
from storefront.importing.counts import Counts
from storefront.importing.paths import lineage
from storefront.importing.writers.records import Record, in_chunks, keys_by_id, upsert

BLANK: Record = {"name": "", "description": "", "price": None, "cost": None, "stock": None}
BLANK |= {"active": True, "image_url": "", "attributes": {}}
PRESENT: Record = {"described": True, "archived": False}
BLANK |= PRESENT
Listing = Product.categories.through


def write_products(store: Store, products: Mapping[str, Record], tally: Counts) -> None:
    paths = (path for product in products.values() for path in product.get("categories", ()))
    categories = write_categories(store, paths, tally)
    for ids in in_chunks(list(products)):
        with transaction.atomic():
            store.lock()
            chunk = {id_: products[id_] for id_ in ids}
            known = keys_by_id(Product, store, external_id__in=ids)
            named = {i: PRESENT | ({} if i in known else {"name": i}) | p for i, p in chunk.items()}
            created, changed = upsert(Product, store, named, BLANK)
            pks = keys_by_id(Product, store, external_id__in=ids)
            relinked = _write_links(store, {pks[id_]: chunk[id_] for id_ in ids}, categories)
            Product.objects.filter(pk__in=relinked | {pks[id_] for id_ in changed}).mark_changed()
        updated = len(changed | {id_ for id_, pk in known.items() if pk in relinked})
        unchanged = len(ids) - len(created) - updated
        tally.count("products", created=len(created), updated=updated, unchanged=unchanged)


def write_categories(store: Store, paths: Iterable[str], tally: Counts) -> dict[str, int]:
    """Creates what is missing, parents first, and returns every category's key by path."""
    stored = Category.objects.filter(store=store).order_by().values_list("path", "pk")
    pks = dict(stored.all())
    levels = defaultdict[int, dict[str, None]](dict)
    for path in dict.fromkeys(paths):
        for depth, ancestor in enumerate(lineage(path)):
            if ancestor not in pks:
                levels[depth][ancestor] = None
    for depth in sorted(levels):
        parts = [(path, *path.rpartition(PATH_SEPARATOR)) for path in levels[depth]]
        rows = [(store.pk, path, name, pks.get(parent)) for path, parent, _, name in parts]
        for chunk in in_chunks(rows):
            with transaction.atomic():
                Category.mark_owners([store.pk])
                load_rows(Category, ["store_id", "path", "name", "parent_id"], chunk)
        pks = dict(stored.all())
        tally.count("categories", created=len(rows))
    return pks


def write_further_parents(store: Store, links: list[tuple[str, str]], tally: Counts) -> None:
    import networkx

    pks = write_categories(store, (path for link in links for path in link), tally)
    upward = networkx.DiGraph(parent_links(store.pk))
    upward.add_nodes_from(pks.values())
    further = Category.also_under.through
    for child, parent in dict.fromkeys(links):
        if networkx.has_path(upward, pks[parent], pks[child]):
            tally.notes.append(f"{child!r} was not put under {parent!r}: that is a cycle.")
            continue
        upward.add_edge(pks[child], pks[parent])
        link: Record = {"from_category_id": pks[child], "to_category_id": pks[parent]}
        with transaction.atomic():
            Category.mark_owners([store.pk])
            tally.count("categories", updated=further.objects.get_or_create(**link)[1])


def _write_links(store: Store, products: dict[int, Record], categories: dict[str, int]) -> set[int]:
    listings = {
        pk: [categories[path] for path in product["categories"]]
        for pk, product in products.items()
        if "categories" in product
    }
    aliases = {pk: product["aliases"] for pk, product in products.items() if "aliases" in product}
    relisted = _replace(Listing, "category_id", listings)
    return relisted | _replace(Alias, "code", aliases, store_id=store.pk)


def _replace(model: Any, column: str, wanted: dict[int, list[Any]], **same: int) -> set[int]:
    """Gives each product exactly these links, and returns the products whose links changed."""
    stored = defaultdict[int, set[Any]](set)
    for pk, value in model.objects.filter(product__in=list(wanted)).values_list("product", column):
        stored[pk].add(value)
    changed = [pk for pk, values in wanted.items() if set(values) != stored[pk]]
    model.objects.filter(product__in=[pk for pk in changed if stored[pk]]).delete()
    rows = [(pk, value, *same.values()) for pk in changed for value in dict.fromkeys(wanted[pk])]
    load_rows(model, ["product_id", column, *same], rows)
    return set(changed)
