"""Makes a data set from frames that have the native files' columns."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from recommender.arrays import Ints, Mask, floats, ints
from recommender.data import kinds
from recommender.data.catalogue import Catalogue, Demographics, product_text
from recommender.data.dataset import Dataset
from recommender.data.events import Events, Scale
from recommender.data.lattice import Lattice
from recommender.data.timeline import in_trading_time
from recommender.data.words import Words
from recommender.ids import normal_id
from recommender.library.frames import TRUTHS, Table

KINDS = {
    name: getattr(kinds, name.upper()) for name in "view basket purchase rating dislike".split()
}
NOT_ATTRIBUTES = set(
    "product_id name description categories price cost stock active image_url url aliases "
    "also_under empty_categories variants archived described".split()
)
NOT_DEMOGRAPHICS = {"customer_id", "name", "email", "mail_consent", "personalised"}


@dataclass(frozen=True)
class Keys:
    """The users' ids for a data set's numbers."""

    products: dict[str, int]  # by id, and by each alias that names one product
    customers: dict[str, int]
    visible: Mask  # the products that a reason may name


def read_frames(
    events: Any, products: Any = None, customers: Any = None, scale: Scale | None = None
) -> tuple[Dataset, Keys]:
    log = Table("events", events, "product_id", "event")
    named, buyers = log.ids("product_id"), log.ids("customer_id")
    if products is None:
        products = named.unique(maintain_order=True).to_frame()
    catalogue, by_id, visible = _read_products(Table("products", products, "product_id"), named)
    people = _read_customers(customers, buyers)
    numbers = {id_: number for number, id_ in enumerate(people)}
    kind, value, quantity = (
        log.choices("event", KINDS),
        log.numbers("value"),
        log.numbers("quantity"),
    )
    log.refuse("quantity", pl.Series(quantity < 0), "is negative")
    ratings = kind.to_numpy() == kinds.RATING
    log.refuse("value", pl.Series(ratings & np.isnan(value)), "is blank in a rating")
    low, high = scale or (value[ratings].min(initial=1), value[ratings].max(initial=5))
    if not low < high:
        raise ValueError("The scale's lowest rating must be below its highest.")
    log.refuse("value", pl.Series(ratings & ((value < low) | (value > high))), "is off the scale")
    columns = Events(
        _numbered(named, by_id),
        kind.to_numpy().astype(np.int8),
        floats(np.where(ratings, value, np.nan)),
        log.seconds("timestamp"),
        _numbered(buyers, numbers),
        *(_numbered(log.ids(name)) for name in ("order_id", "visit_id")),
    )
    scale = float(low), float(high)
    timed, _ = in_trading_time(columns[quantity != 0], scale)  # 0: all of it was returned
    data = Dataset(catalogue, Demographics.of(list(people.values())), timed, scale)
    return data, Keys(by_id, numbers, visible)


def _read_products(table: Table, named: pl.Series) -> tuple[Catalogue, dict[str, int], Mask]:
    """A product that only events name is kept for its history, and is not offered."""
    listed = table.ids("product_id")
    table.refuse("product_id", ~listed.is_first_distinct(), "comes twice")
    codes = [
        (normal_id(code), at) for at, row in enumerate(_split(table, "aliases")) for code in row
    ]
    uses = Counter(code for code, _ in codes)
    by_id = {code: at for code, at in codes if uses[code] == 1}
    by_id |= {id_: at for at, id_ in enumerate(listed)}
    unlisted = [id_ for id_ in named.unique(maintain_order=True) if id_ not in by_id]
    by_id |= {id_: at for at, id_ in enumerate(unlisted, len(table))}
    ids, names = [*listed, *unlisted], [*table.text("name").fill_null(listed), *unlisted]
    paths = [[_path(each) for each in row] for row in _split(table, "categories")]
    details = zip(
        table.text("description").fill_null(""),
        table.others(NOT_ATTRIBUTES),
        paths,
        names,
        strict=False,
    )
    texts = [product_text(name, text, *more.values(), *own) for text, more, own, name in details]
    rest = 0, len(unlisted)
    visible = np.pad(table.choices("active", TRUTHS).fill_null(True).to_numpy().astype(bool), rest)
    offered = visible & ~np.pad(table.numbers("stock") <= 0, rest)
    price = floats(np.pad(table.numbers("price"), rest, constant_values=np.nan))
    lattice = _lattice(paths, _split(table, "also_under"), len(ids))
    return (
        Catalogue(price, offered, lattice, Words.of([*texts, *unlisted]), ids, names),
        by_id,
        visible,
    )


def _read_customers(customers: Any, buyers: pl.Series) -> dict[str, dict[str, str]]:
    """Each customer's demographics. One who turned personalisation off counts as a guest."""
    people: dict[str, dict[str, str]] = {
        id_: {} for id_ in buyers.drop_nulls().unique(maintain_order=True)
    }
    if customers is not None:
        table = Table("customers", customers, "customer_id")
        ids = table.ids("customer_id")
        table.refuse("customer_id", ~ids.is_first_distinct(), "comes twice")
        people |= dict(zip(ids, table.others(NOT_DEMOGRAPHICS), strict=True))
        for id_ in ids.filter(~table.choices("personalised", TRUTHS).fill_null(True)):
            del people[id_]
    return people


def _lattice(listings: list[list[str]], further: list[list[str]], n_products: int) -> Lattice:
    links = [[_path(side) for side in link.split(">>")] for row in further for link in row]
    if malformed := next((link for link in links if len(link) != 2), None):
        raise ValueError(f"products: also_under {malformed[0]!r} is not `CATEGORY >> PARENT`.")
    numbers: dict[str, int] = {}
    parents = []

    def number(path: str) -> int:
        if path not in numbers:
            numbers[path] = len(numbers)
            if parent := path.rpartition(" > ")[0]:
                parents.append((numbers[path], number(parent)))
        return numbers[path]

    members = {(at, number(path)) for at, paths in enumerate(listings) for path in paths if path}
    also = [(number(child), number(parent)) for child, parent in links]
    return Lattice.of(list(numbers), sorted({*parents, *also}), sorted(members), n_products)


def _split(table: Table, name: str) -> list[list[str]]:
    return [
        [each for each in cell.split("|") if each.strip()]
        for cell in table.text(name).fill_null("")
    ]


def _path(written: str) -> str:
    return " > ".join(name.strip() for name in written.split(">") if name.strip())


def _numbered(ids: pl.Series, numbers: dict[str, int] | None = None) -> Ints:
    """Each id's number, or -1. Without `numbers`, ids are numbered as they come."""
    if numbers is None:
        numbers = {id_: at for at, id_ in enumerate(ids.drop_nulls().unique(maintain_order=True))}
    return ints(ids.replace_strict(numbers, default=-1, return_dtype=pl.Int32).to_numpy())
