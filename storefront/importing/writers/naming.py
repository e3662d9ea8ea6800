"""Turns the ids in a file's events into keys, and creates the products and customers it lacks."""

from collections.abc import Iterable, Mapping
from typing import Any

import polars as pl

from storefront.catalogue.ids import NO_CUSTOMER
from storefront.importing.batch import IS_RETURN, Batch
from storefront.importing.records import FROM_EVENT, LineRecord, ProductRecord
from storefront.importing.report import ANOTHER_SHOP
from storefront.importing.writers.base import Writer
from storefront.importing.writers.finding import Finder, Found
from storefront.importing.writers.lines import products_of_lines, write_stand_ins
from storefront.importing.writers.merging import id_for_sku, lives_on_events
from storefront.importing.writers.people import find_customers, write_buyers

LINE_NAMES = {"product_id": "product_id", "variant_id": "variant_id", "sku": "sku"}
LINE_NAMES |= {"line_name": "name"}
MIN_PRODUCTS_TO_JUDGE = 3


def with_keys(writer: Writer, batch: Batch) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The events with `product` and `customer` keys, and the void lines with `customer` keys.

    A return creates neither.
    """
    by_line = "line_name" in batch.events.columns
    events = _with_lines(writer, batch) if by_line else _with_products(writer, batch)
    sketches = batch.customer_sketches
    named = {*events["customer_id"].unique(), *batch.void_lines["customer_id"], *sketches} - {None}
    pks = find_customers(writer.store, named, by_email=True)
    ids = [id_ for id_ in _unknown(events, "customer_id", pks) if id_.lower() not in NO_CUSTOMER]
    ids += [id_ for id_, each in sketches.items() if id_ in pks and "mail_consent" in each]
    pks |= write_buyers(writer, [sketches.get(id_, {}) | {"customer_id": id_} for id_ in ids])
    events, void = (
        each.with_columns(customer=_looked_up(each["customer_id"], pks))
        for each in (events, batch.void_lines)
    )
    return events.drop("customer_id", "product_id"), void


def _with_lines(writer: Writer, batch: Batch) -> pl.DataFrame:
    """For order lines that name their products in several ways, none of them certain."""
    names = [name for name in LINE_NAMES if name in batch.events.columns]
    distinct = batch.events.group_by(names).agg(pl.col("price").median().round(3))
    distinct = distinct.sort(pl.col(reversed(names)).cast(pl.String))
    lines = [
        LineRecord(**{LINE_NAMES.get(name, name): cell for name, cell in row.items() if cell})
        for row in distinct.iter_rows(named=True)
    ]
    before = _created(batch)
    pks = pl.Series(products_of_lines(writer, lines), dtype=pl.Int64)
    _warn_of_few_shared(writer, pks.drop_nulls().n_unique(), _created(batch) - before)
    matched = distinct.drop("price").with_columns(product=pks)
    events = batch.events.join(matched, names, nulls_equal=True, maintain_order="left")
    ambiguous = pl.col("product").is_null()
    batch.incomplete_orders |= set(events.filter(ambiguous)["order_id"])
    return batch.report.without(events, ambiguous, "several products match its SKU and name")


def _with_products(writer: Writer, batch: Batch) -> pl.DataFrame:
    finder = Finder(writer.store)
    found = _find(finder, batch, batch.events["product_id"].unique().to_list())
    ambiguous = pl.col("product_id").is_in([code for code, each in found.items() if len(each) > 1])
    batch.incomplete_orders |= set(batch.events.filter(ambiguous)["order_id"].drop_nulls())
    events = batch.report.without(batch.events, ambiguous, "several products share this code")
    known = {code: min(each) for code, each in found.items() if len(each) == 1}
    sketches = batch.product_sketches
    new = {code: _stand_in(finder, batch, code) for code in _unknown(events, "product_id", known)}
    _warn_of_few_shared(writer, len(known) + len(new), len(new))
    unnamed = [record for record in new.values() if record["source"] == FROM_EVENT]
    named = len(new) - len(unnamed)
    if unnamed and (named > len(unnamed) or not lives_on_events(writer.store, len(unnamed))):
        for record in unnamed:
            record["described"] = False
        batch.report.notes.append(
            f"Products that the catalogue lacks are not offered until it describes them: "
            f"{len(unnamed):,}, such as {unnamed[0]['product_id']!r}."
        )
    for code, each in known.items():  # a till's named line describes what an event only named
        if (each.source == FROM_EVENT or not each.described) and "name" in sketches.get(code, {}):
            new[code] = sketches[code] | {"product_id": each.id}
    pks = {code: each.pk for code, each in known.items()}
    created = zip(new, write_stand_ins(writer, list(new.values())), strict=True)
    return events.with_columns(product=_looked_up(events["product_id"], pks | dict(created)))


def _find(finder: Finder, batch: Batch, codes: Iterable[str]) -> dict[str, set[Found]]:
    find = finder.by_sku if batch.by_sku else finder.by_code
    spellings = [*(code for _, code in finder.aliases), *finder.ids] if batch.from_till else []
    folded = {code.casefold(): code for code in spellings}
    return {code: find(code) or find(folded.get(code.casefold(), "")) for code in codes}


def _stand_in(finder: Finder, batch: Batch, code: str) -> ProductRecord:
    """One for a SKU keeps it as an alias, so that it is never taken for another product's id."""
    record: ProductRecord = {"product_id": id_for_sku(code) if code in finder.ids else code}
    record |= {"source": FROM_EVENT, "aliases": [code] if batch.by_sku else []}
    return record | batch.product_sketches.get(code, {})


def _created(batch: Batch) -> int:
    return batch.report.counts["products"]["created"]


def _warn_of_few_shared(writer: Writer, named: int, new: int) -> None:
    stored = writer.store.product_set.filter(described=True)
    few = new >= MIN_PRODUCTS_TO_JUDGE and new > 0.8 * named
    if few and stored.exclude(created_at__gte=writer.started_at).exists():
        writer.counts.warnings.append(
            f"Few products are shared: the store knew {named - new:,} of the {named:,} "
            f"that the file names. {ANOTHER_SHOP}"
        )


def _unknown(events: pl.DataFrame, column: str, known: Mapping[str, Any]) -> list[str]:
    named = events.select(pl.col(column).filter(~IS_RETURN).drop_nulls())[column]
    return [id_ for id_ in named.unique(maintain_order=True).to_list() if id_ not in known]


def _looked_up(ids: pl.Series, pks: Mapping[str, int | None]) -> pl.Series:
    distinct = ids.drop_nulls().unique()
    found = pl.Series([pks.get(id_) for id_ in distinct.to_list()], dtype=pl.Int64)
    return ids.to_physical().replace_strict(
        distinct.to_physical(), found, default=None, return_dtype=pl.Int64
    )
