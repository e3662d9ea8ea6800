"""Turns the ids in events into keys, and creates the products and customers that are new."""

from collections import defaultdict

import polars as pl

from storefront.catalogue.models import Alias, Product, Store
from storefront.customers.models import Customer
from storefront.importing.batch import Batch
from storefront.importing.writers.catalogue import write_products
from storefront.importing.writers.people import write_customers
from storefront.importing.writers.records import keys_by_id

IS_RETURN = (pl.col("quantity") < 0).fill_null(False)


def with_keys(store: Store, batch: Batch) -> pl.DataFrame:
    """The events with `product` and `customer` keys. A return creates neither."""
    events = _with_products(store, batch)
    known = keys_by_id(Customer, store)
    sketches = batch.customer_sketches
    records = {id_: sketches.get(id_, {}) for id_ in _unknown(events, "customer_id", known)}
    # An order can withdraw consent, but an old one must not give it back.
    refusing = [id_ for id_, sketch in sketches.items() if sketch.get("mail_consent") is False]
    records |= {id_: {"mail_consent": False} for id_ in refusing if id_ in known}
    write_customers(store, records, batch.report)
    customers = _looked_up(events["customer_id"], keys_by_id(Customer, store))
    return events.with_columns(customer=customers).drop("customer_id", "product_id")


def void_orders(store: Store, batch: Batch) -> pl.DataFrame:
    """The number, time and `customer` key of each line that was cancelled or refunded."""
    lines = batch.void_lines
    customers = _looked_up(lines["customer_id"], keys_by_id(Customer, store))
    return lines.select("order_id", "timestamp", customer=customers)


def products_by_alias(store: Store) -> dict[str, set[str]]:
    owners = defaultdict[str, set[str]](set)
    for code, id_ in Alias.objects.filter(store=store).values_list("code", "product__external_id"):
        owners[code].add(id_)
    return dict(owners)


def _with_products(store: Store, batch: Batch) -> pl.DataFrame:
    pks, owners = keys_by_id(Product, store), products_by_alias(store)
    shared = [code for code, ids in owners.items() if len(ids) > 1 and code not in pks]
    ambiguous = pl.col("product_id").is_in(shared)
    batch.incomplete_orders |= set(batch.events.filter(ambiguous)["order_id"].drop_nulls())
    events = batch.report.without(batch.events, ambiguous, "several products share this code")
    known = {code: pks[min(ids)] for code, ids in owners.items() if len(ids) == 1} | pks
    if batch.from_till:
        folded = {code.casefold(): pk for code, pk in known.items()}
        codes = events["product_id"].unique()
        known = {c: folded[c.casefold()] for c in codes if c.casefold() in folded} | known
    new = {
        id_: batch.product_sketches.get(id_, {}) for id_ in _unknown(events, "product_id", known)
    }
    write_products(store, new, batch.report)
    if hidden := [sketch["name"] for sketch in new.values() if sketch.get("active") is False]:
        batch.report.notes.append(
            f"{len(hidden):,} products came in hidden, as postage, fees, adjustments or lines "
            f"that the catalogue lacks: {', '.join(map(repr, hidden[:40]))}. "
            "To offer one, tick Active in the admin."
        )
    products = _looked_up(events["product_id"], known | keys_by_id(Product, store))
    return events.with_columns(product=products)


def _unknown(events: pl.DataFrame, column: str, known: dict[str, int]) -> list[str]:
    named = events.select(pl.col(column).filter(~IS_RETURN).drop_nulls())[column]
    return [id_ for id_ in named.unique(maintain_order=True).to_list() if id_ not in known]


def _looked_up(ids: pl.Series, pks: dict[str, int]) -> pl.Series:
    distinct = ids.drop_nulls().unique()
    found = pl.Series([pks.get(id_) for id_ in distinct.to_list()], dtype=pl.Int64)
    return ids.to_physical().replace_strict(
        distinct.to_physical(), found, default=None, return_dtype=pl.Int64
    )
