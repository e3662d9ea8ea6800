"""A Google Merchant feed in RSS or Atom, as the rows that its tab-separated form would have."""

import io
import re
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse
from django.core.exceptions import ValidationError

from storefront.importing import limits

GOOGLE = "{http://base.google.com/ns/1.0}"
XML_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|rss|feed)|\xff\xfe<\0|\xfe\xff\0<")
SYNONYMS = {"summary": "description", "content": "description"}


def is_feed(data: bytes) -> bool:
    return bool(XML_START.match(data))


def feed_rows(data: bytes) -> list[list[str]]:
    """The header, and a row for each item."""
    items = []
    try:
        for _, element in iterparse(io.BytesIO(data.lstrip())):
            if _name(element) in ("item", "entry"):
                items.append(_cells(element))
                element.clear()
    except (ParseError, DefusedXmlException, LookupError, ValueError) as error:
        raise ValidationError(f"The feed is not sound XML ({error}).") from error
    if not any("id" in item for item in items):
        raise ValidationError("This XML holds no items of a Google Merchant feed.")
    header = list(dict.fromkeys(["id", "title", "link", *(n for item in items for n in item)]))
    limits.check_cells(len(header) * len(items), limits.MAX_WORKBOOK_CELLS)
    return [header, *([item.get(name, "") for name in header] for item in items)]


def _cells(item: Element) -> dict[str, str]:
    """Only its own children count, since `g:shipping` nests another price. `g:` ones come first."""
    cells = dict[str, str]()
    for child in sorted(item, key=lambda child: not child.tag.startswith(GOOGLE)):
        name = SYNONYMS.get(_name(child), _name(child))
        link = child.get("href", "") if child.get("rel", "alternate") == "alternate" else ""
        if text := link or " ".join(child.itertext()).strip():
            cells.setdefault(name, text)
    return cells


def _name(element: Element) -> str:
    return element.tag.rpartition("}")[2]
