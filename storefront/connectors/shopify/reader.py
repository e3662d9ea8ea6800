"""Shopify's products, customers and orders as the writer's records, from a webhook's shape."""

from collections import Counter
from collections.abc import Collection

from storefront.catalogue.ids import clean_id
from storefront.connectors import values
from storefront.connectors.changes import Json, RefundRecord
from storefront.importing.paths import parse_paths
from storefront.importing.readers.catalogues import plain_text, split_list
from storefront.importing.records import (
    CustomerRecord,
    LineRecord,
    OrderRecord,
    ProductRecord,
    VariantRecord,
)

NO_OPTION = "Default Title"
NO_SALES = {"refunded", "voided", "expired"}


def product(row: Json, site: str, untracked: Collection[str] = ()) -> ProductRecord:
    """`untracked` holds the ids, SKUs and options of the variants known to sell without stock."""
    handle, tags = clean_id(row["handle"]), split_list(row.get("tags"))
    category = (row.get("category") or {}).get("full_name")
    own = [name for name in (category, row.get("product_type")) if name and name != "Uncategorized"]
    names = [values.text(option["name"]) for option in row.get("options") or ()]
    variants = [_variant(each, names, untracked) for each in row["variants"]]
    record: ProductRecord = {
        "product_id": handle,
        "platform_id": values.platform_id(row["id"]),
        "version": values.moment(row["updated_at"]),
        "name": values.text(row["title"], 500) or handle,
        "description": plain_text(row.get("body_html") or ""),
        "categories": parse_paths(values.text(path, 1000) for path in own[:1] or tags),
        "active": row.get("status", "active") == "active" and bool(row.get("published_at", True)),
        "image_url": values.url((row.get("image") or {}).get("src")),
        "brand": values.text(row.get("vendor")),
        "attributes": {
            "type": values.text(row.get("product_type")),
            "tags": values.text(", ".join(tags), 5000),
        },
        "variants": variants,
        "all_variants": len(row.get("variant_gids") or ()) <= len(variants),  # a webhook holds 100
    }
    return record | {"url": values.url(f"{site}/products/{handle}")} if site else record


def customer(row: Json) -> CustomerRecord | None:
    if not (record := values.person(row.get("email"), row["id"])) or "email" not in record:
        return None
    record["version"] = values.moment(row.get("updated_at"))
    if "first_name" in row:
        record["name"] = values.full_name(row["first_name"], row.get("last_name"))
    if "tags" in row:
        record["demographics"] = {"tags": values.text(row["tags"], 5000)}
    if consent := row.get("email_marketing_consent"):
        record["mail_consent"] = consent["state"] == "subscribed"
    return record


def consent(row: Json) -> list[CustomerRecord]:
    """A withdrawal also holds against a later version of the customer, which says nothing of it."""
    names = {"id": row["customer_id"], "email": row["email_address"]}
    changed = {"updated_at": row["email_marketing_consent"].get("consent_updated_at")}
    if not (record := customer(row | names | changed)):
        return []
    return [record] if record["mail_consent"] else [record, record | {"version": None}]


def order(row: Json) -> OrderRecord:
    account, refunded = row.get("customer") or {}, Counter[str]()
    buyer = values.person(row.get("email") or account.get("email"), account.get("id"))
    if buyer and row.get("buyer_accepts_marketing") is not None:
        buyer["mail_consent"] = bool(row["buyer_accepts_marketing"])
    for back in (each for r in row.get("refunds") or () for each in r["refund_line_items"]):
        refunded[str(back["line_item_id"])] += values.units(back["quantity"])
    void = row.get("test") or row.get("cancelled_at") or row.get("financial_status") in NO_SALES
    return OrderRecord(
        order_id=values.text(row["name"]),
        lines=[_line(line, refunded[str(line.get("id"))]) for line in row["line_items"]],
        placed_at=values.moment(row.get("processed_at") or row["created_at"]),
        version=values.moment(row["updated_at"]),
        status="cancelled" if void else "sale",
        platform_id=values.platform_id(row["id"]),
        customer=buyer,
        visit_id=values.visit(row.get("note_attributes"), "name"),
    )


def refund(row: Json) -> RefundRecord:
    made_at, back = values.moment(row["created_at"]), row["refund_line_items"]
    if not made_at:
        raise ValueError("A refund has a time")
    lines = [_line(each["line_item"] | {"quantity": each["quantity"]}, 0) for each in back]
    ids = values.platform_id(row["id"]), values.platform_id(row["order_id"])
    return RefundRecord(*ids, made_at, lines)


def variant_names(id_: str, sku: str, options: Collection[str]) -> set[str]:
    """An export holds no ids, so a stored variant may be known only by its SKU or options."""
    return {id_, sku, f"options: {sorted(options)}"} - {""}


def _variant(row: Json, names: list[str], untracked: Collection[str]) -> VariantRecord:
    """A webhook does not say whether stock is tracked, and an untracked variant shows 0."""
    chosen = [values.text(row.get(f"option{number}")) for number in (1, 2, 3)]
    titles = [*names, *(f"Option {number}" for number in range(len(names) + 1, 4))]
    options = {
        t: each for t, each in zip(titles, chosen, strict=False) if each not in ("", NO_OPTION)
    }
    id_, sku = values.platform_id(row["id"]), values.text(row.get("sku"))
    stock = values.units(row.get("inventory_quantity"))
    presumed = stock > 0 or variant_names(id_, sku, options.values()).isdisjoint(untracked)
    tracked = row.get("inventory_management", presumed)
    record: VariantRecord = {
        "external_id": id_,
        "sku": sku,
        "options": options,
        "price": values.money(row["price"]),
        "stock": stock,
        "counted": bool(tracked) and row.get("inventory_policy") != "continue",
    }
    return record | {"cost": values.money(row["cost"])} if "cost" in row else record


def _line(line: Json, refunded: int) -> LineRecord:
    ordered = values.units(line["quantity"])
    return LineRecord(
        quantity=ordered,
        refunded=max(refunded, ordered - values.units(line.get("current_quantity", ordered))),
        price=values.money(line.get("price")),
        platform_id=values.platform_id(line.get("product_id")),
        variant_id=values.platform_id(line.get("variant_id")),
        sku=values.text(line.get("sku")),
        name=values.text(line.get("name") or line.get("title"), 500),
    )
