"""The native files. Loading them into a new store, and exporting that, gives the same files."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from itertools import starmap
from operator import attrgetter, itemgetter
from typing import Any

from django.db.models import F, Q, QuerySet

from storefront.catalogue.models import Alias, Category, Product, Store, Variant
from storefront.customers.models import Customer, Event
from storefront.importing import formats
from storefront.importing.cells import attribute_columns, attribute_text, tidy
from storefront.importing.extras import VariantFields, spelled_json
from storefront.importing.formats.generic import PRODUCT_COLUMNS
from storefront.importing.numbers import spelled
from storefront.importing.paths import UNDER, lineage
from storefront.importing.records import FROM_EVENT, FROM_TILL

Rows = Iterable[Sequence[object]]
Export = tuple[list[str], Rows]
ROWS_AT_ONCE = 5_000


def products(store: Store) -> Export:
    rows = Product.objects.filter(store=store).order_by("pk")
    listings = Product.categories.through.objects.filter(category__store=store)
    paths = _grouped(listings.values_list("product", "category__path"))
    first = rows.values_list("pk", flat=True).first()
    lists = {
        "aliases": _grouped(_skus(store).values_list("product", "code")),
        "also_under": _further_parents(store, paths, first),
        "empty_categories": _empty_categories(store, first),
        "ira_status": _statuses(rows),
        "ira_ids": _other_ids(store),
        "ira_variants": _variants(store),
    }
    lists = {column: cells for column, cells in lists.items() if cells}
    every = rows.values_list("attributes", "brand", "url").iterator(ROWS_AT_ONCE)
    names, attributes = _attribute_columns(starmap(_traits, every), PRODUCT_COLUMNS)

    def cells(p: Product) -> list[object]:
        return [
            *map(tidy, (p.external_id, p.name, p.description, _joined(paths.get(p.pk)))),
            *(_money(p.price), _money(p.cost), p.stock, _flag(p.active), tidy(p.image_url)),
            *(_joined(column.get(p.pk)) for column in lists.values()),
            *attributes(_traits(p.attributes, p.brand, p.url)),
        ]

    header = [*formats.EXPORTED["products"], *lists, *names]
    return header, map(cells, _paged(rows, attrgetter("pk")))


def customers(store: Store) -> Export:
    rows = Customer.objects.filter(store=store).order_by("pk")
    opt_outs = ["personalised"] if rows.filter(personalised=False).exists() else []
    every = rows.values_list("demographics", flat=True).iterator(ROWS_AT_ONCE)
    names, demographics = _attribute_columns(every, list(formats.CUSTOMERS.fields))

    def cells(c: Customer) -> list[object]:
        flags = [c.mail_consent and not c.unsubscribed_at, *[c.personalised] * len(opt_outs)]
        texts = c.external_id, c.name, c.email
        return [*map(tidy, texts), *map(_flag, flags), *demographics(c.demographics)]

    header = [*formats.EXPORTED["customers"], *opt_outs, *names]
    return header, map(cells, _paged(rows, attrgetter("pk")))


def events(store: Store) -> Export:
    rows = Event.objects.filter(store=store).order_by("pk")
    columns = rows.values_list(
        *("customer__external_id", "product__external_id", "kind", "timestamp", "value"),
        *("quantity", "price", "order_id", "visit_id", "event_id", "pk"),
    )
    words = dict(Event.Kind.choices)

    def cells() -> Iterator[Sequence[object]]:
        for who, what, kind, time, value, units, price, *ids, _ in _paged(columns, itemgetter(-1)):
            rating = None if value is None else Number(spelled(value))
            yield (
                *(tidy(who or ""), tidy(what), words[kind], _time(time)),
                *(rating, units, _money(price), *map(tidy, ids)),
            )

    return formats.EXPORTED["events"], cells()


EXPORTS: dict[str, Callable[[Store], Export]] = {
    "products": products,
    "customers": customers,
    "events": events,
}


class Number:
    """Spelled out already, and not text: a minus sign before it needs no guard."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def _paged(rows: QuerySet[Any, Any], pk_of: Callable[[Any], int]) -> Iterator[Any]:
    """A page at a time, so that a slow download holds no cursor open."""
    last = 0
    while page := list(rows.filter(pk__gt=last)[:ROWS_AT_ONCE]):
        yield from page
        last = pk_of(page[-1])


def _money(amount: Decimal | None) -> str | None:
    return None if amount is None else spelled(float(amount), 2)


def _flag(value: bool) -> str:
    return "true" if value else "false"


def _time(moment: datetime | None) -> str | None:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z") if moment else None


def _grouped(pairs: Iterable[tuple[int, str]]) -> dict[int, list[str]]:
    groups = defaultdict[int, list[str]](list)
    for pk, text in pairs:
        groups[pk].append(text)
    return dict(groups)


def _joined(texts: list[str] | None) -> str:
    return "|".join(sorted(set(map(tidy, texts or ()))))


def _skus(store: Store) -> QuerySet[Alias]:
    """Without a stand-in's own id, which only says that it is a SKU."""
    own = Q(product__source__in=[FROM_EVENT, FROM_TILL], code=F("product__external_id"))
    return Alias.objects.filter(store=store, kind=Alias.Kind.SKU).exclude(own)


def _traits(attributes: Any, brand: str, url: str) -> Any:
    """The brand and the URL stand among the attributes, where older stores have them."""
    own = {name: text for name, text in (("brand", brand), ("url", url)) if text}
    return (attributes if isinstance(attributes, dict) else {}) | own


def _statuses(products: QuerySet[Product]) -> dict[int, list[str]]:
    rows = products.filter(Q(archived=True) | Q(described=False))
    return {
        pk: [" ".join(["archived"] * archived + ["undescribed"] * (not described))]
        for pk, archived, described in rows.values_list("pk", "archived", "described")
    }


def _other_ids(store: Store) -> dict[int, list[str]]:
    ids = defaultdict[int, dict[str, Any]](dict)
    aliases = Alias.objects.filter(store=store).values_list("product", "code")
    for pk, code in aliases.filter(kind=Alias.Kind.PLATFORM):
        ids[pk]["platform_id"] = code
    for pk, codes in _grouped(aliases.filter(kind=Alias.Kind.FORMER)).items():
        ids[pk]["former_ids"] = sorted(codes)
    return {pk: [spelled_json(each)] for pk, each in ids.items()}


def _variants(store: Store) -> dict[int, list[str]]:
    variants = defaultdict[int, list[object]](list)
    for variant in Variant.objects.filter(product__store=store).iterator(ROWS_AT_ONCE):
        fields = VariantFields.of(variant).model_dump(mode="json", exclude_defaults=True)
        variants[variant.product_id].append(fields)
    return {pk: [spelled_json(each)] for pk, each in variants.items()}


def _further_parents(
    store: Store, paths: dict[int, list[str]], first: int | None
) -> dict[int, list[str]]:
    """Each link is written once: beside the first product under it, else in the first row."""
    links = Category.objects.filter(store=store, also_under__isnull=False)
    if first is None or not links.exists():
        return {}
    holders = {
        ancestor: pk
        for pk in sorted(paths, reverse=True)
        for path in paths[pk]
        for ancestor in lineage(path)
    }
    return _grouped(
        (holders.get(child, first), f"{child} {UNDER} {parent}")
        for child, parent in links.values_list("path", "also_under__path")
    )


def _empty_categories(store: Store, first: int | None) -> dict[int, list[str]]:
    """In the first row. A category with children is known from their paths."""
    empty = Category.objects.filter(store=store, products=None, children=None)
    return _grouped((first, path) for path in empty.values_list("path", flat=True) if first)


def _attribute_columns(
    every: Iterable[object], fields: Sequence[str]
) -> tuple[list[str], Callable[[object], list[str]]]:
    """The column names, and a function that gives one row's cells."""

    def filled(values: Any) -> dict[str, str]:
        columns = attribute_columns(values, fields).items()
        return {name: text for name, key in columns if (text := tidy(attribute_text(values[key])))}

    names = sorted({name for values in every for name in filled(values)})

    def cells(values: object) -> list[str]:
        found = filled(values)
        return [found.get(name, "") for name in names]

    return names, cells
