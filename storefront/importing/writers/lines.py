"""Finds the products of order lines, and makes stand-ins for those that the store lacks."""

from collections.abc import Sequence

from django.utils.text import slugify

from storefront.catalogue.ids import LONGEST_ID
from storefront.importing.charges import is_charge
from storefront.importing.records import FROM_ORDER, LineRecord, ProductRecord
from storefront.importing.writers.base import Writer
from storefront.importing.writers.finding import Finder, Found, only
from storefront.importing.writers.merging import has_catalogue
from storefront.importing.writers.products import write_products

MAX_LISTED = 40


def products_of_lines(writer: Writer, lines: Sequence[LineRecord]) -> list[int | None]:
    """Each line's product key, or None if it fits several.

    A stand-in has the line's whole name, so that a later catalogue can still tell what it was.
    What a catalogue lacks is no longer sold; without one, the orders are the catalogue.
    """
    codes = [(e.product_id, e.platform_id, e.variant_id, e.sku, _id(e)) for e in lines]
    finder = Finder(writer.store, (code for each in codes for code in each))
    new, matches = dict[str, ProductRecord](), list[Found | None]()
    for line in lines:
        found = finder.by_line(line)
        if not found:
            record = _stand_in(line, finder)
            new[id_ := record["product_id"]] = record
            finder.add(made := Found(0, id_, record["name"], FROM_ORDER, True, False), line.sku)
            found = {made}
        matches.append(only(found))
    if new and has_catalogue(writer.store):
        new = {id_: record | {"active": False} for id_, record in new.items()}
    pks = dict(zip(new, write_stand_ins(writer, list(new.values())), strict=True))
    return [(each.pk or pks[each.id]) if each else None for each in matches]


def write_stand_ins(writer: Writer, records: Sequence[ProductRecord]) -> list[int | None]:
    if hidden := [r.get("name", r["product_id"]) for r in records if r.get("active") is False]:
        writer.counts.notes.append(
            f"{len(hidden):,} products came in hidden, as postage, fees, adjustments or lines "
            f"that the catalogue lacks: {', '.join(map(repr, hidden[:MAX_LISTED]))}. "
            "To offer one, tick Active in the admin."
        )
    return write_products(writer, records)


def _stand_in(line: LineRecord, finder: Finder) -> ProductRecord:
    id_, number = _id(line), 1
    while id_ in finder.ids or (number > 1 and finder.products.filter(external_id=id_).exists()):
        id_ = f"{_id(line)}-{(number := number + 1)}"
    name = line.name or line.sku or id_
    record: ProductRecord = {"product_id": id_, "name": name, "price": line.price}
    record |= {"source": FROM_ORDER, "active": not is_charge(id_, name)}
    return record | {"aliases": [line.sku], "platform_id": line.platform_id}


def _id(line: LineRecord) -> str:
    slug = slugify(line.name or line.sku, allow_unicode=True)[: LONGEST_ID - 10]
    return line.product_id or slug or line.platform_id or "unnamed"
