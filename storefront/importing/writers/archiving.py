"""Stops offering the products that have left their source."""

from collections.abc import Collection

from django.db import transaction

from storefront.catalogue.models import Product
from storefront.importing.records import UNKNOWN
from storefront.importing.writers.base import Row, Writer, in_chunks, rows_of

WHOLE_SHARE = 4 / 5
MAX_LISTED = 100


def products_of_source(writer: Writer) -> list[Row]:
    """Those not archived. A native file answers for all, a platform's first for older stores."""
    products = Product.objects.filter(store=writer.store, archived=False, described=True)
    own = products.filter(source=writer.source) if writer.source else products
    own = own if own.exists() else products.filter(source=UNKNOWN)
    return rows_of(own.order_by("pk"), "id", "external_id", "name", "active", "archived")


def is_whole(stored: list[Row], present: Collection[int | None]) -> bool:
    """Whether these keys hold four fifths of the live products."""
    live = [row["id"] in present for row in stored if row["active"]]
    return sum(live) >= WHOLE_SHARE * len(live)


def archive_missing(
    writer: Writer,
    present: Collection[int | None],
    complete: bool | None = None,
    stored: list[Row] | None = None,
) -> int:
    """Archives the source's products whose keys are not `present`, and returns how many.

    Unless `complete` says, they go only if `present` is whole by `is_whole`. An empty catalogue
    archives nothing. `stored` is what `products_of_source` gave before the catalogue was written.
    """
    stored, present = products_of_source(writer) if stored is None else stored, set(present)
    missing = [row for row in stored if row["id"] not in present]
    if not missing or complete is False or not present - {None}:
        return 0
    if not (complete or is_whole(stored, present)):
        writer.counts.notes.append(
            f"Stored products that it lacks: {len(missing):,} of {len(stored):,}. It seems to be "
            "a part of the catalogue, so they stay as they are. If it is the whole, use --complete."
        )
        return 0
    for chunk in in_chunks(missing):
        with transaction.atomic():
            Product.objects.filter(pk__in=[row["id"] for row in chunk]).mark_changed()
            writer.update(Product, ((row, {"archived": True}) for row in chunk))
    writer.counts.count_named("products", archived=[row["name"] for row in missing])
    ids = ", ".join(repr(row["external_id"]) for row in missing[:MAX_LISTED])
    more = " …" * (len(missing) > MAX_LISTED)
    writer.counts.notes.append(f"Archived, since the catalogue no longer has them: {ids}{more}.")
    return len(missing)
