"""Stores events, so that loading them again, or an export that overlaps, doubles nothing."""

from collections.abc import Callable

import polars as pl

from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.importing.batch import IS_RETURN, Batch
from storefront.importing.report import ANOTHER_SHOP, Report
from storefront.importing.writers import fingerprints
from storefront.importing.writers.base import Writer
from storefront.importing.writers.naming import with_keys
from storefront.importing.writers.overlaps import SAME_DAY, drop_superseded, with_stored_visits
from storefront.importing.writers.people import outdate
from storefront.importing.writers.refunds import apply_line_refunds
from storefront.importing.writers.returns import write_returns

EVENTS_AT_ONCE = 5_000  # each is a transaction, and the site's own writes go in between


def write_events(writer: Writer, batch: Batch, progress: Callable[[float], None]) -> None:
    drop_superseded(writer, batch)
    events, void = with_keys(writer, batch)
    events = with_stored_visits(writer.store, events)
    returns = events.filter(IS_RETURN)
    events = events.filter(~IS_RETURN) if len(returns) else events
    is_new, stale = _compare(writer.store, batch, events, void)
    events = events if is_new.all() else events.filter(is_new)
    customers = {*events["customer"].drop_nulls().unique(), *stale["customer"].drop_nulls()}
    outdate(customers)  # also before, in case the import is killed
    writer.delete(Event, stale["pk"].to_list())
    for done, part in enumerate(events.iter_slices(EVENTS_AT_ONCE)):
        progress(done * EVENTS_AT_ONCE / len(events))
        _insert(writer, part)
    outdate(customers)
    if len(returns) or batch.from_till:
        write_returns(writer, returns, batch.report)
    apply_line_refunds(writer)


def _compare(
    store: Store, batch: Batch, events: pl.DataFrame, void: pl.DataFrame
) -> tuple[pl.Series, pl.DataFrame]:
    """Which of the file's events to add, and the stored ones that the file replaces."""
    given = fingerprints.of_file(events)
    stored = fingerprints.of_store(store, before_returns=batch.before_returns)
    is_new = ~given["key"].is_in(stored["key"].implode())
    void = void.with_columns(fingerprints.hashed_order())
    unmatched = stored.filter(~_among("key", given)) if len(stored) else stored
    if len(unmatched):  # only lines of the file's orders can be replaced
        unmatched = unmatched.filter(_among("order", given) | _among("order", void))
    stale = _replaced(batch, given, void, stored, fingerprints.with_details(unmatched))
    if given["event_id"].count():
        is_new = _new_by_id(given, stored.filter(~_among("pk", stale)), is_new)
    given = given.select("order", "order_id", "product").with_columns(new=is_new)
    _count(batch.report, given, stored, stale)
    _warn_of_strangers(batch.report, given, stale)
    return is_new, stale


def _replaced(
    batch: Batch,
    given: pl.DataFrame,
    void: pl.DataFrame,
    stored: pl.DataFrame,
    unmatched: pl.DataFrame,
) -> pl.DataFrame:
    """An order replaces the stored one, so its stored lines that the file lacks go. But not:

    - a line whose copy in the file may be the one that could not be read;
    - a line of another order, where a till has used the number again;
    - a line with an id of its own, when the file only brings further lines.
    """
    if unmatched.is_empty():
        return unmatched
    given = given.filter(_among("order", unmatched))
    named = pl.concat(each.select("order", "timestamp", "customer") for each in (given, void))
    unread = _among("order", _orders(batch.incomplete_orders)) & ~_in_order("product", given)
    time = pl.col("timestamp")
    spans = named.group_by("order").agg(start=time.min() - SAME_DAY, end=time.max() + SAME_DAY)
    another = ~time.is_between("start", "end").fill_null(True) & ~_in_order("customer", named)
    spelling = pl.col("order_id").cast(pl.String)
    respelled = ~spelling.is_in(given.select(spelling.unique())["order_id"].implode())
    another &= ~(respelled & _in_order("product", given))  # sent as 1202, exported as #1202
    identified = given.filter(pl.col("event_id").is_not_null())
    resent = identified.filter(_among("event_id", stored))
    continued = _among("order", identified) & ~_among("order", resent)
    spared = (unread | (continued & pl.col("event_id").is_not_null())) & ~_among("order", void)
    return unmatched.join(spans, "order").filter(~spared & ~another)


def _in_order(column: str, given: pl.DataFrame) -> pl.Expr:
    """Whether the file's order has a line with this product, or this customer."""
    pair = pl.struct("order", column).hash().alias("pair")
    return pl.col(column).is_not_null() & pair.is_in(given.select(pair)["pair"].implode())


def _new_by_id(given: pl.DataFrame, kept: pl.DataFrame, is_new: pl.Series) -> pl.Series:
    """Where both have one, the id decides: an event that is stored under it is never changed."""
    unnamed = kept.filter(pl.col("event_id").is_null())
    named = pl.col("event_id").is_not_null()
    new_id = ~_among("event_id", kept) & ~_among("key", unnamed)
    return given.select(pl.when(named).then(new_id).otherwise(is_new)).to_series()


def _count(report: Report, given: pl.DataFrame, stored: pl.DataFrame, stale: pl.DataFrame) -> None:
    added = int(given["new"].sum())
    report.count("events", created=added, unchanged=len(given) - added, removed=len(stale))
    orders = given.drop_nulls("order").unique("order", maintain_order=True)
    known = orders.filter(_among("order", stored))
    extended = given.filter("new") if len(known) else known
    altered = known.filter(_among("order", extended) | _among("order", stale))
    report.count("orders", unchanged=len(known) - len(altered))
    created, removed = (
        orders.filter(~_among("order", known)),
        stale.filter(~_among("order", orders)),
    )
    report.count_named("orders", created=_numbers(created), updated=_numbers(altered))
    report.count_named("orders", removed=_numbers(removed))


def _warn_of_strangers(report: Report, given: pl.DataFrame, stale: pl.DataFrame) -> None:
    """An edit or a refund leaves an order some of its lines. Another shop's order leaves none."""
    if stale.is_empty():
        return
    given = given.filter(_among("order", stale))
    edited = _among("order", given.filter(~pl.col("new")))
    edited |= _among("order", stale.filter(_in_order("product", given)))
    lost = stale.filter(_among("order", given) & ~edited)
    if numbers := _numbers(lost):
        report.warnings.append(
            f"Stored orders are replaced by others of the same number: {len(numbers):,}, such as "
            f"{numbers[0]!r}, and their {len(lost):,} lines are removed. {ANOTHER_SHOP}"
        )


def _numbers(lines: pl.DataFrame) -> list[str]:
    return lines["order_id"].drop_nulls().unique(maintain_order=True).to_list()


def _among(column: str, frame: pl.DataFrame) -> pl.Expr:
    return pl.col(column).is_in(frame[column].drop_nulls().implode()).fill_null(False)


def _orders(ids: set[str]) -> pl.DataFrame:
    named = pl.DataFrame({"order_id": list(ids)}, {"order_id": pl.String})
    return named.select(fingerprints.hashed_order())


def _insert(writer: Writer, events: pl.DataFrame) -> None:
    """Leaves out the columns that are blank throughout: most files have several."""
    time = pl.col("timestamp").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%d %H:%M:%S%.6f")
    rows = events.select(
        "value",
        "quantity",
        "price",
        pl.col("order_id", "visit_id", "event_id").cast(pl.String),
        timestamp=time.str.strip_suffix(".000000"),
        store_id=writer.store.pk,
        customer_id="customer",
        product_id="product",
        kind="event",
    )
    rows = rows.select(column for column in rows if column.count())
    texts = {"order_id", "visit_id", "event_id"}.intersection(rows.columns)
    rows = rows.with_columns(pl.col(name).fill_null("") for name in texts)
    writer.load(Event, rows.columns, rows.rows(), may_exist="event_id" in texts)
