"""WooCommerce's products, customers and orders as the writer's records."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Literal

from storefront.connectors import values
from storefront.connectors.changes import Json, product_update
from storefront.importing.paths import parse_paths
from storefront.importing.readers.catalogues import plain_text
from storefront.importing.readers.woocommerce import NO_CATEGORY, SHORTCODE
from storefront.importing.records import (
    CustomerRecord,
    LineRecord,
    OrderRecord,
    ProductRecord,
    VariantRecord,
)

ANONYMOUS = "deleted@site.invalid"
# Any other status is a sale, since plugins add their own, such as "shipped".
NO_SALES: dict[str, Literal["unpaid", "cancelled"]] = {
    **dict.fromkeys(["auto-draft", "checkout-draft", "pending", "on-hold", "failed"], "unpaid"),
    **dict.fromkeys(["cancelled", "refunded", "trash"], "cancelled"),
}


def product(row: Json, path_of: Callable[[Json], str]) -> ProductRecord:
    """Without its variants."""
    id_, images = values.platform_id(row["id"]), row.get("images") or [{}]
    markup = row.get("description") or row.get("short_description") or ""
    shown = row.get("catalog_visibility") not in ("hidden", "search")
    paths = parse_paths(map(path_of, row.get("categories", ())))
    traits = {
        values.unescaped(each["name"]): ", ".join(map(values.unescaped, each["options"]))
        for each in row.get("attributes", ())
        if each.get("visible") and not each.get("variation")
    }
    return {
        "product_id": id_,
        "platform_id": id_,
        "version": values.moment(row["date_modified_gmt"]),
        "name": values.unescaped(row["name"], 500) or id_,
        "description": plain_text(SHORTCODE.sub(" ", markup)),
        "categories": [path for path in paths if path.casefold() not in NO_CATEGORY],
        "active": row["status"] == "publish" and shown and not row.get("post_password"),
        "image_url": values.url(images[0].get("src")),
        "url": values.url(row.get("permalink")),
        "brand": _names(row.get("brands", ()))[:200],
        "attributes": traits | {"tags": _names(row.get("tags", ()))},
        "aliases": [sku] if (sku := values.text(row.get("sku"))) else [],
    }


def only_variant(row: Json) -> ProductRecord:
    return {"variants": [_offer(row) | {"active": True}], "all_variants": True}


def all_variants(row: Json, variations: Sequence[Json]) -> ProductRecord:
    """A variation without a SKU reports its parent's, and with shared stock its parent's count."""
    own = [each | {"sku": ""} if each.get("sku") == row.get("sku") else each for each in variations]
    record: ProductRecord = {"variants": list(map(_variation, own)), "all_variants": True}
    if not variations:
        return record | {"stock": 0}
    shared = all(each.get("manage_stock") == "parent" for each in variations)
    return record | {"stock": _offer(row)["stock"]} if shared else record


def unlisted_variants(row: Json, has_variants: bool) -> ProductRecord:
    """What a variable product's own row says of them: it holds only their ids."""
    offer, ids = _offer(row), map(values.platform_id, row.get("variations", ()))
    if not has_variants:
        return {"price": offer["price"], "stock": offer["stock"]}
    if row["stock_status"] == "outofstock":
        return {"variants": [{"external_id": id_, "stock": 0, "counted": True} for id_ in ids]}
    return {"stock": offer["stock"]} if row.get("manage_stock") else {}


def one_variation(row: Json) -> ProductRecord:
    return product_update(values.platform_id(row["parent_id"])) | {"variants": [_variation(row)]}


def customer(row: Json) -> CustomerRecord:
    person = values.person(row["email"], row["id"])
    assert person
    name = values.full_name(row.get("first_name"), row.get("last_name"))
    return person | {"name": name, "version": values.moment(row.get("date_modified_gmt"))}


def order(row: Json, refunds: Sequence[Json] | None) -> OrderRecord:
    """An order names only its refunds' amounts. Without their lines, what was restocked counts."""
    refunded = Counter[str]()
    for line in (line for refund in refunds or () for line in refund["line_items"]):
        refunded[_meta(line, "_refunded_item_id")] += abs(values.units(line["quantity"]))
    for line in row["line_items"] if refunds is None and row.get("refunds") else ():
        refunded[str(line["id"])] = values.units(_meta(line, "_restock_refunded_items"))
    paid_back = -sum(float(each["total"]) for each in row.get("refunds", ()))
    status = "refunded" if 0 < float(row["total"]) <= round(paid_back, 3) else row["status"]
    buyer = values.person(row["billing"].get("email"), row.get("customer_id"))
    return OrderRecord(
        order_id=values.text(row.get("number") or row["id"]),
        lines=[_line(line, refunded[str(line["id"])]) for line in row["line_items"]],
        placed_at=values.moment(row["date_created_gmt"]),
        version=values.moment(row["date_modified_gmt"]),
        status=NO_SALES.get(status) or "sale",
        platform_id=values.platform_id(row["id"]),
        customer=None if is_anonymised(row) else buyer,
        visit_id=values.visit(row.get("meta_data"), "key"),
    )


def is_anonymised(order: Json) -> bool:
    return order["billing"].get("email") == ANONYMOUS or _meta(order, "_anonymized") == "yes"


def _line(line: Json, refunded: int) -> LineRecord:
    return LineRecord(
        quantity=values.units(line["quantity"]),
        refunded=refunded,
        price=values.money(line["price"]),
        product_id=values.platform_id(line["product_id"]),
        variant_id=values.platform_id(line.get("variation_id")),
        sku=values.text(line.get("sku")),
        name=values.unescaped(line.get("parent_name") or line["name"], 500),
    )


def _variation(row: Json) -> VariantRecord:
    chosen = row.get("attributes", ())
    offer = _offer(row)
    return {
        **offer,
        "version": values.moment(row["date_modified_gmt"]),
        "options": {values.unescaped(o["name"]): values.unescaped(o["option"]) for o in chosen},
        "active": row["status"] == "publish" and offer["price"] is not None,
    }


def _offer(row: Json) -> VariantRecord:
    """`price` lags behind a sale's dates, so it serves only where there is no regular price."""
    stock, last_second = row.get("stock_quantity"), values.moment(row.get("date_on_sale_to_gmt"))
    if row["stock_status"] == "outofstock":
        stock = 0
    elif not row.get("manage_stock") or row.get("backorders_allowed"):
        stock = None
    return {
        "external_id": values.platform_id(row["id"]),
        "sku": values.text(row.get("sku")),
        "price": values.money(row.get("regular_price") or row.get("price")),
        "sale_price": values.money(row.get("sale_price")),
        "sale_starts": values.moment(row.get("date_on_sale_from_gmt")),
        "sale_ends": last_second and last_second + timedelta(seconds=1),
        "stock": None if stock is None else values.units(stock),
        "counted": stock is not None,
    }


def _names(terms: Sequence[Json]) -> str:
    return ", ".join(values.unescaped(term["name"]) for term in terms)


def _meta(row: Json, key: str) -> str:
    return next((str(each["value"]) for each in row.get("meta_data", ()) if each["key"] == key), "")
