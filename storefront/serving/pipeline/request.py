"""What a caller asks of `recommend()`, and what it gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from recommender.scores import ReasonType

MAX_RESULTS = 1_000


@dataclass(frozen=True)
class ListRequest:
    """Products and categories are given by primary key."""

    engine: str = "auto"
    top: int = 10
    among: Sequence[int] | None = None  # a promotion list: nothing else is offered
    keywords: str = ""
    context: Sequence[int] = ()  # the categories to start from
    follow_visit: bool = False  # without a context, start from this visit's categories
    threshold: float | None = None
    repeats: bool = False
    like: Sequence[int] = ()  # ask about these as if just viewed, in place of the shopper's own
    along_with: Sequence[int] = ()  # the same, as if in a basket
    in_order: bool = False  # keep the order of `among`, and ask no engine
    only: frozenset[ReasonType] | None = None  # admit results on these grounds alone
    fill: bool = True  # let other engines fill what the named one leaves open
    exclude: Sequence[int] = ()  # such as what the page shows already
    boosts: Mapping[int, float] = field(default_factory=dict)  # score factors
    pins: Sequence[int] = ()  # go first where they may be offered, after the rules' pins
    project: bool = True  # give every result a projected rating, in a rating store
    placement: str = ""
    rules: bool = True
    shown: bool = False  # a shopper will see it, so rotate and log
    tag: str = ""  # kept in the log


class Item(NamedTuple):
    pk: int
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
class Answer:
    id: str  # the key in the shown log; blank if it was not logged
    items: list[Item]
    context: list[list[str]]  # the category paths of each level reached; [] is the whole store
    prestored: bool
    seconds: float
