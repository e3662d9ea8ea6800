"""GraphQL's rows in the shape that webhooks have, so that one reader serves both."""

from typing import Any

from storefront.connectors.changes import Json


def product(node: Json) -> Json:
    variants = node["children"]
    return {
        "id": node["id"],
        "handle": node["handle"],
        "title": node["title"],
        "body_html": node["descriptionHtml"],
        "status": node["status"].lower(),
        "published_at": node["publishedAt"],  # `onlineStoreUrl` is null behind a shop's password
        "updated_at": node["updatedAt"],
        "product_type": node["productType"],
        "category": {"full_name": _at(node, "category", "fullName")},
        "vendor": node["vendor"],
        "tags": ", ".join(node["tags"]),
        "image": {"src": _at(node, "featuredMedia", "preview", "image", "url")},
        "options": variants[0]["selectedOptions"] if variants else [],
        "variants": list(map(_variant, variants)),
    }


def customer(node: Json) -> Json:
    state = _at(node, "defaultEmailAddress", "marketingState") or ""
    return {
        "id": node["id"],
        "email": _at(node, "defaultEmailAddress", "emailAddress"),
        "email_marketing_consent": {"state": state.lower()},
        "first_name": node["firstName"],
        "last_name": node["lastName"],
        "tags": ", ".join(node["tags"]),
        "updated_at": node["updatedAt"],
    }


def order(node: Json) -> Json:
    notes = node["customAttributes"]
    return {
        "id": node["id"],
        "name": node["name"],
        "email": node.get("email"),
        "customer": node.get("customer"),
        "buyer_accepts_marketing": node["customerAcceptsMarketing"],
        "currency": node["currencyCode"],
        "test": node["test"],
        "processed_at": node["processedAt"],
        "updated_at": node["updatedAt"],
        "cancelled_at": node["cancelledAt"],
        "financial_status": (node["displayFinancialStatus"] or "").lower(),
        "note_attributes": [{"name": each["key"], "value": each["value"]} for each in notes],
        "line_items": list(map(_line, node["children"])),
    }


def _variant(node: Json) -> Json:
    """`availableForSale` has the last word: it knows which locations serve the online store."""
    chosen, stock = enumerate(node["selectedOptions"], 1), node["inventoryQuantity"] or 0
    runs_out = node["inventoryItem"]["tracked"] and node["inventoryPolicy"] == "DENY"
    available = node["availableForSale"]
    return {f"option{number}": option["value"] for number, option in chosen} | {
        "id": node["id"],
        "sku": node["sku"],
        "price": node["price"],
        "cost": _at(node, "inventoryItem", "unitCost", "amount"),
        "inventory_quantity": stock if available else 0,
        "inventory_management": not available or (runs_out and stock > 0),
    }


def _line(node: Json) -> Json:
    return {
        "name": node["name"],
        "sku": node["sku"],
        "quantity": node["quantity"],
        "current_quantity": node["currentQuantity"],
        "price": _at(node, "originalUnitPriceSet", "shopMoney", "amount"),
        "product_id": _at(node, "product", "id"),
        "variant_id": _at(node, "variant", "id"),
    }


def _at(node: Any, *steps: str) -> Any:
    for step in steps:
        node = node and node[step]
    return node
