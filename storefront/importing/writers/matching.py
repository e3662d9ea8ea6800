"""Finds the products of order lines that have a name and perhaps a SKU, but no product id."""

from collections import defaultdict

import polars as pl
from django.utils.text import slugify

from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models import Product, Store
from storefront.importing.batch import Batch
from storefront.importing.readers.order_lines import is_charge
from storefront.importing.writers.naming import products_by_alias

VARIANT_MARK = " - "


def match_lines(store: Store, batch: Batch) -> None:
    """Replaces each line's SKU with a product id. One that matches nothing sketches a product."""
    products = Product.objects.filter(store=store)
    by_sku, by_name = products_by_alias(store), defaultdict[str, set[str]](set)
    for id_, name in products.values_list("external_id", "name"):
        by_name[_plain(name)].add(id_)
        by_sku.setdefault(id_, {id_})
    # What a catalogue lacks is no longer sold. Without one, the orders are the catalogue.
    catalogued = products.exclude(description="", categories=None, aliases=None).exists()
    lines = batch.events.group_by("product_id", "line_name").agg(pl.col("price").median().round(3))
    lines = lines.sort("line_name", "product_id")
    ids = []
    for sku, name, price in lines.iter_rows():
        title = name.rpartition(VARIANT_MARK)[0] or name
        found = _narrowed(by_sku.get(sku), by_name.get(_plain(name)), by_name.get(_plain(title)))
        if not found:
            id_ = slugify(title, allow_unicode=True)[:LONGEST_ID] or sku or "unnamed"
            active = not catalogued and not is_charge(id_, title)
            batch.product_sketches.setdefault(
                id_, {"name": title, "price": price, "active": active}
            )
            found = {id_}
        ids.append(min(found) if len(found) == 1 else None)
    matched = lines.drop("price").with_columns(match=pl.Series(ids, dtype=pl.Categorical))
    events = batch.events.join(
        matched, ["product_id", "line_name"], nulls_equal=True, maintain_order="left"
    )
    ambiguous = pl.col("match").is_null()
    batch.incomplete_orders |= set(events.filter(ambiguous)["order_id"])
    events = batch.report.without(events, ambiguous, "several products match its SKU and name")
    batch.events = events.with_columns(product_id="match").drop("match", "line_name")


def _narrowed(*clues: set[str] | None) -> set[str]:
    """The first clue that matches decides, and later ones choose among its products."""
    found = set[str]()
    for clue in filter(None, clues):
        found = (found & clue or found) if found else clue
    return found


def _plain(name: str) -> str:
    return " ".join(name.casefold().split())
