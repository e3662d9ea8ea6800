"""What a caller asks of `recommend()`, and what it gets."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recommender.arrays import Ints
from recommender.scores import ReasonType

MAX_RESULTS = 1_000


@dataclass(frozen=True)
class ListRequest:
    """One list to make. Products are given by index, and categories by primary key."""

    engine: str = "auto"
    top: int = 10
    among: Sequence[int] | None = None  # a promotion list: nothing else is offered
    filtered: Ints | None = field(default=None, compare=False)  # those that pass its filters
    keywords: str = ""
    context: Sequence[int] = ()  # the categories to start from
    follow_visit: bool = False  # without a context, start from this visit's categories
    threshold: float | None = None
    repeats: bool = False
    like: Sequence[int] = ()  # ask about these as if just viewed, in place of the shopper's own
    along_with: Sequence[int] = ()  # the same, as if in a basket
    in_order: ReasonType | None = None  # keep the order of `among`, ask no engine, give this reason
    only: frozenset[ReasonType] | None = None  # admit results with these reasons alone
    fill: bool = True  # let other engines fill what the named one leaves open
    per_family: int = 0  # at most so many of one family; 0 for any number
    exclude: Sequence[int] = ()  # such as what the page shows already
    pins: Sequence[int] = ()  # go first where they may be offered, after the rules' pins
    project: bool = True  # give every result a projected rating, in a rating store
    rules: bool = True
    placement: str = ""  # for the rules and the frequency cap
    page_products: Sequence[int] = ()  # what the page is about, for the rules


class Item(NamedTuple):
    product: int  # its index
    product_id: str
    name: str
    score: float  # from 0 to 1
    rating: float | None  # projected, in a rating store
    engine: str  # what really produced it
    reason_type: ReasonType
    reason: str
    rule: str  # the rule that moved it, if any
    level: int  # how far the context had to climb


@dataclass(frozen=True)
class Recommendations:
    items: list[Item]
    context: list[list[str]]  # the category paths of each level reached; [] is the whole store
    prestored: bool
    seconds: float
