"""What the platforms' exports share: HTML, SKUs, addresses and lists."""

import html
import re

import nh3
import polars as pl

from storefront.importing.cells import tidy
from storefront.importing.kinds import EMAIL, Kind, parse_id

BREAKS = set(
    """address article blockquote br dd div dt figcaption h1 h2 h3 h4 h5 h6 hr li ol p pre section
    table td th tr ul""".split()
)


def plain_text(markup: str) -> str:
    """Only the tags that part words survive cleaning, and they become spaces."""
    cleaned = nh3.clean(markup, tags=BREAKS, clean_content_tags={"script", "style"}, attributes={})
    return " ".join(tidy(html.unescape(re.sub("<[^>]*>", " ", cleaned))).split())


HTML = Kind(plain_text)
ADDRESS = Kind(lambda cell: parse_id(EMAIL.parse(cell).lower()))
SKU = Kind(lambda cell: parse_id(cell.removeprefix("'")), blanks=frozenset("'"), dispensable=True)


def currency_of(cells: pl.Series) -> str:
    """The commonest currency code in these cells."""
    codes = cells.cast(pl.String).str.extract(r"\b([A-Z]{3})\b").drop_nulls()
    return str(codes.mode().min() or "")


def split_list(cell: str | None) -> list[str]:
    r"""`A, B\, C` is A and `B, C`."""
    parts = (part.replace(r"\,", ",").strip() for part in re.split(r"(?<!\\),", cell or ""))
    return [part for part in parts if part]
