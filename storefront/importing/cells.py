"""The text of cells and of column names."""

import json
import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

from storefront.importing.spreadsheets import unguarded

ODD_CHARACTERS = str.maketrans(
    {"\0": None, "\ufeff": None, "\xa0": " ", "\u202f": " ", "\r": "\n"},
)
PUNCTUATION = str.maketrans("–—‘’“”", "--''\"\"")
NO_VALUE = frozenset({"n/a", "na", "nan", "nat", "null", "none", "\\n", "-", "–", "—"})


class Unreadable(ValueError):
    """Its message completes a sentence that starts with the column's name."""


class Ambiguous(Exception):
    """The cell can be read in two ways, and only the rest of its column can tell which."""


def tidy(text: str) -> str:
    """One spelling for text that looks the same."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", text.replace("\r\n", "\n").translate(ODD_CHARACTERS))
    return text.strip()


def match_key(name: str) -> str:
    """A title or an option's value, whatever its letter case, spacing, dashes and quotes."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(PUNCTUATION).split())


def cell_text(cell: str) -> str:
    return unguarded(tidy(cell)).strip()


@lru_cache(4096)
def column_key(name: str) -> str:
    """`Invoice No.`, `invoice_no` and `InvoiceNo` are one column."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@lru_cache(4096)
def attribute_name(name: str) -> str:
    """`Household Size` is `household_size`."""
    return re.sub(r"[\s_]+", "_", tidy(tidy(name).lower()))


def attribute_text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return json.dumps(value, ensure_ascii=False)


def attribute_columns(attributes: object, fields: Iterable[str]) -> dict[str, str]:
    """Each attribute by the name of its column, which is never that of a field."""
    columns, taken = dict[str, str](), set(map(column_key, fields)) if attributes else set()
    for key in sorted(attributes) if isinstance(attributes, dict) else ():
        name = attribute_name(key)
        while not name or name in columns or column_key(name) in taken:
            name = attribute_name(f"other_{name}")
        columns[name] = key
    return columns


def loose_id(cell: str) -> str:
    """The id in a row that was skipped, and so may not have been parsed."""
    return re.sub(r"[.,]0$", "", cell_text(cell))
