"""What the catalogues of Shopify and WooCommerce share: HTML, variants and lists."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass

import nh3

from storefront.importing.cells import tidy
from storefront.importing.kinds import MAX_UNITS, Kind, parse_id
from storefront.importing.writers.records import Record

BREAKS = set(
    """address article blockquote br dd div dt figcaption h1 h2 h3 h4 h5 h6 hr li ol p pre section
    table td th tr ul""".split()
)


def plain_text(markup: str) -> str:
    """Only the tags that part words survive cleaning, and they become spaces."""
    cleaned = nh3.clean(markup, tags=BREAKS, clean_content_tags={"script", "style"}, attributes={})
    return " ".join(tidy(html.unescape(re.sub("<[^>]*>", " ", cleaned))).split())


HTML = Kind(plain_text)
SKU = Kind(lambda cell: parse_id(cell.removeprefix("'")), blanks=frozenset("'"), dispensable=True)


@dataclass(frozen=True)
class Variant:
    sku: str | None
    price: float | None
    stock: int | None  # None if it never runs out
    cost: float | None = None


def combined(variants: Sequence[Variant]) -> Record:
    """The lowest price, and available if any variant is."""
    priced = [variant for variant in variants if variant.price is not None]
    cheapest = min(priced, key=lambda variant: variant.price or 0, default=variants[0])
    stocks = [variant.stock for variant in variants if variant.stock is not None]
    left = min(sum(stock for stock in stocks if stock > 0), MAX_UNITS)
    return {
        "price": cheapest.price,
        "cost": cheapest.cost,
        "stock": (left or max(stocks)) if len(stocks) == len(variants) else None,
        "aliases": [variant.sku for variant in variants if variant.sku],
    }


def split_list(cell: str | None) -> list[str]:
    r"""`A, B\, C` is A and `B, C`."""
    parts = (part.replace(r"\,", ",").strip() for part in re.split(r"(?<!\\),", cell or ""))
    return [part for part in parts if part]
