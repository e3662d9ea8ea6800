"""Tells which stored product a record describes, even under a new id."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from storefront.importing.records import SHOPIFY, UNKNOWN, ProductRecord
from storefront.importing.writers.base import Writer
from storefront.importing.writers.finding import (
    FORMER,
    PLATFORM,
    SKU,
    VARIANT,
    Finder,
    Found,
    only,
    share_a_word,
)


def skus_of(record: ProductRecord) -> list[str]:
    own = (variant.get("sku", "") for variant in record.get("variants", ()))
    return list(dict.fromkeys(filter(None, [*record.get("aliases", ()), *own])))


def codes_of(record: ProductRecord) -> Iterator[str]:
    yield from (record.get("product_id", ""), record.get("platform_id", ""))
    yield from (*record.get("former_ids", ()), *skus_of(record), *_variant_ids(record))


def find_products(writer: Writer, records: Sequence[ProductRecord]) -> list[Found | None]:
    finder = Finder(writer.store, (code for record in records for code in codes_of(record)))
    return [_find(finder, record, bool(writer.source)) for record in records]


def find_renamed(
    writer: Writer, records: Sequence[ProductRecord], present: Collection[str]
) -> dict[str, Found]:
    """By their new handles, the products of a Shopify export, which holds no lasting id.

    One is renamed if its handle is not `present`, and a new handle alone has its SKU, or its title
    with no other SKU. A small part of the catalogue must also repeat a word of the title.
    """
    finder = Finder(writer.store, provisional=False)
    uses = Counter(sku for record in records for sku in skus_of(record))
    with_skus = {f for (kind, _), all_ in finder.aliases.items() if kind == SKU for f in all_}
    left = {
        f for f in finder.ids.values() if f.source in (SHOPIFY, UNKNOWN) and f.id not in present
    }
    lacking = sum(not found.archived for found in left)
    familiar = lacking == 1 or any(record["product_id"] in finder.ids for record in records)
    nearly_whole = familiar and lacking <= len(records)
    claims = {}
    for record in records if left else ():
        if finder.by_alias(record["product_id"], FORMER) or record["product_id"] in finder.ids:
            continue
        name, skus = record.get("name", ""), skus_of(record)
        same = {f for sku in skus if uses[sku] == 1 for f in finder.aliases.get((SKU, sku), ())}
        same = {found for found in same if nearly_whole or share_a_word(found.name, name)}
        if not same and nearly_whole:
            same = {f for f in finder.by_title(name) if not (skus and f in with_skus)}
        if (found := only(same)) in left and found:
            claims[record["product_id"]] = found
    claimed = Counter(claims.values())
    return {handle: found for handle, found in claims.items() if claimed[found] == 1}


def _find(finder: Finder, record: ProductRecord, from_platform: bool) -> Found | None:
    id_ = record.get("product_id", "")
    found = only(finder.by_alias(record.get("platform_id", ""), PLATFORM))
    if not found or found.provisional:
        found = finder.ids.get(id_, found)
    if not found and (from_platform or not id_):  # otherwise an old id is free for a new product
        ids = [*record.get("former_ids", ()), id_]
        named = [finder.ids.get(each) or only(finder.by_alias(each, FORMER)) for each in ids]
        named += [only(finder.by_alias(code, VARIANT)) for code in _variant_ids(record)]
        found = next(filter(None, named), None)
    if not found and not id_:
        found = only({each for sku in skus_of(record) for each in finder.by_alias(sku, SKU)})
    return found


def _variant_ids(record: ProductRecord) -> list[str]:
    return [id_ for each in record.get("variants", ()) if (id_ := each.get("external_id"))]
