"""A simulated Shopify, written from its documentation: no live shop was observed."""

import hmac
import json
import re
from base64 import b64encode
from datetime import UTC, datetime, timedelta

from werkzeug import Response

from tests.connectors.servers import Server, as_json

KEYS = {"client_id": "app-0123456789", "client_secret": "shpss_9876543210"}
BIG = 2**60  # ids pass what a float can hold
TYPES = {"products": "Product", "orders": "Order", "customers": "Customer"}
THROTTLED = {
    "errors": [{"message": "Throttled", "extensions": {"code": "THROTTLED"}}],
    "extensions": {
        "cost": {
            "requestedQueryCost": 510,
            "throttleStatus": {"currentlyAvailable": 10, "restoreRate": 100},
        }
    },
}


def gid(kind, number):
    return f"gid://shopify/{kind}/{BIG + number}"


def deliver(client, topic, row, secret=KEYS["client_secret"], store="outdoor"):
    body = json.dumps(row).encode()
    signed = b64encode(hmac.digest(secret.encode(), body, "sha256")).decode()
    headers = {"x-shopify-topic": topic, "x-shopify-hmac-sha256": signed}
    url = f"/api/v1/stores/{store}/webhooks/shopify"
    return client.post(url, body, "application/json", headers=headers).status_code


class ShopifyShop(Server):
    def __init__(self):
        super().__init__()
        self.now = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=5)
        self.rows = {kind: {} for kind in TYPES}
        self.tokens, self.exports, self.subscriptions, self.denied = [], {}, {}, set()
        self.polls_until_done = 0

    def save(self, kind, number, **fields):
        self.now += timedelta(seconds=1)
        id_ = gid(TYPES[kind], number)
        self.rows[kind].setdefault(id_, {"id": id_}).update(fields, updatedAt=self.now.isoformat())

    def add_product(self, number, handle, stocks=(5,), tracked=True, status="ACTIVE"):
        variants = [
            {
                "id": gid("ProductVariant", number * 1000 + place),
                "sku": f"{handle}-{place}",
                "price": "12.50",
                "availableForSale": stock > 0 or not tracked,
                "inventoryQuantity": stock,
                "inventoryPolicy": "DENY",
                "selectedOptions": [{"name": "Size", "value": f"S{place}"}],
                "inventoryItem": {"tracked": tracked, "unitCost": {"amount": "4.0"}},
            }
            for place, stock in enumerate(stocks)
        ]
        fields = {"handle": handle, "title": handle.title(), "descriptionHtml": "<p>A &amp; B</p>"}
        fields |= {"status": status, "publishedAt": self.now.isoformat(), "productType": "Gear"}
        fields |= {"vendor": "Acme", "tags": ["new"], "category": None, "featuredMedia": None}
        self.save("products", number, children=variants, **fields)

    def add_customer(self, number, email, state="SUBSCRIBED"):
        address = {"emailAddress": email, "marketingState": state}
        names = {"firstName": "Sim", "lastName": str(number), "tags": []}
        self.save("customers", number, defaultEmailAddress=address, **names)

    def add_order(self, number, product, email, customer, quantity=2, left=2):
        line = {"id": gid("LineItem", number), "name": "A line", "sku": None, "quantity": quantity}
        line |= {"currentQuantity": left, "product": {"id": gid("Product", product)}}
        line |= {"variant": None, "originalUnitPriceSet": {"shopMoney": {"amount": "12.5"}}}
        fields = {"name": f"#{number}", "email": email, "test": False, "cancelledAt": None}
        fields |= {"processedAt": self.now.isoformat(), "displayFinancialStatus": "PAID"}
        fields |= {"currencyCode": "GBP", "customer": {"id": gid("Customer", customer)}}
        fields |= {"customerAcceptsMarketing": False, "customAttributes": []}
        self.save("orders", number, children=[line], **fields)

    def answer(self, request):
        if request.path == "/admin/oauth/access_token":
            if request.form.to_dict() != KEYS | {"grant_type": "client_credentials"}:
                return as_json({"error": "invalid_client"}, 400)
            self.tokens.append(f"shpat_{len(self.requests)}")
            return as_json({"access_token": self.tokens[-1], "expires_in": 86399})
        if request.path.startswith("/results/"):
            assert "X-Shopify-Access-Token" not in request.headers
            return Response(self.exports[request.path.removeprefix("/results/")])
        if request.headers.get("X-Shopify-Access-Token") not in self.tokens:
            return as_json({"errors": "Invalid API key or access token"}, 401)
        return as_json({"data": self.graphql(request.json["query"], request.json["variables"])})

    def graphql(self, query, given):
        if "bulkOperationRunQuery" in query:
            started = {"bulkOperation": {"id": self.export(given["query"])}, "userErrors": []}
            return {"bulkOperationRunQuery": started}
        if "bulkOperation(" in query:
            return {"bulkOperation": self.operation(given["id"])}
        if "webhookSubscriptionCreate" in query:
            self.subscriptions[given["topic"]] = given["uri"]
            return {"webhookSubscriptionCreate": {"userErrors": []}}
        if "webhookSubscriptions" in query:
            nodes = [{"id": topic, "topic": topic} for topic in self.subscriptions]
            return {"webhookSubscriptions": {"nodes": nodes}}
        if "inventoryItem(" in query:  # an item has its product's number here
            nodes = [{"product": {"id": given["id"].replace("InventoryItem", "Product")}}]
            return {"inventoryItem": {"variants": {"nodes": nodes}}}
        if kind := re.search(r"record: (\w+)", query):
            return {"record": self.record(self.rows[f"{kind[1]}s"].get(given["id"]), given)}
        shop = {"name": "Outdoor", "currencyCode": "GBP", "ianaTimezone": "Europe/London"}
        shop["primaryDomain"] = {"url": "https://outdoor.example"}
        return {"shop": shop, "currentAppInstallation": {"accessScopes": []}}

    def record(self, row, given):
        if not row or "children" not in row:
            return row
        start = int(given["after"] or 0)
        more = {"hasNextPage": start + 100 < len(row["children"]), "endCursor": str(start + 100)}
        return row | {"children": {"nodes": row["children"][start : start + 100], "pageInfo": more}}

    def export(self, query):
        """Children come after all the parents, as they may when a result is not grouped."""
        kind, since = re.match(r"{ (\w+)", query)[1], re.search("updated_at:>'(.+)Z'", query)
        rows = [r for r in self.rows[kind].values() if not since or r["updatedAt"][:19] > since[1]]
        lines = [{name: row[name] for name in row.keys() - {"children"}} for row in rows]
        lines += [c | {"__parentId": row["id"]} for row in rows for c in row.get("children", ())]
        id_ = f"{kind}-{len(self.requests)}"
        self.exports[id_] = "".join(f"{json.dumps(line)}\n" for line in lines)
        return id_

    def operation(self, id_):
        self.polls_until_done -= 1
        if id_ not in self.exports:
            return {"status": "EXPIRED", "errorCode": None, "url": None}
        if id_.split("-")[0] in self.denied:
            return {"status": "FAILED", "errorCode": "ACCESS_DENIED", "url": None}
        if self.polls_until_done >= 0:
            return {"status": "RUNNING", "errorCode": None, "url": None}
        url = f"{self.url}/results/{id_}" if self.exports[id_] else None
        return {"status": "COMPLETED", "errorCode": None, "url": url}
