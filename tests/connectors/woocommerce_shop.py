"""A simulated WooCommerce, with the habits that were observed on a real one."""

import hmac
import json
from base64 import b64encode
from datetime import UTC, datetime, timedelta

from oauthlib.common import Request as SignedRequest
from oauthlib.oauth1.rfc5849 import signature

from tests.connectors.servers import Server, as_json

KEYS = {"client_id": "ck_0123456789", "client_secret": "cs_9876543210"}


def error(code, message, status):
    return as_json({"code": code, "message": message, "data": {"status": status}}, status)


class WooShop(Server):
    def __init__(self):
        super().__init__()
        self.now = datetime.now(UTC).replace(tzinfo=None, microsecond=0) - timedelta(minutes=5)
        self.rows = {name: {} for name in ("products", "orders", "customers", "webhooks")}
        self.rows["products/categories"] = {
            1: {"id": 1, "name": "Kitchen", "parent": 0},
            2: {"id": 2, "name": "Pots &amp; Pans", "parent": 1},
        }
        self.outbox, self.nonces, self.may_write = [], set(), True

    # What the owner and shoppers do. Each change leaves a delivery in the outbox.

    def save(self, kind, id_, event="updated", **fields):
        self.now += timedelta(seconds=1)
        row = self.rows[kind].setdefault(id_, {"id": id_, "date_created_gmt": self.now.isoformat()})
        row.update(fields, date_modified_gmt=self.now.isoformat())
        if parent := self.rows[kind].get(row.get("parent_id")):
            parent["date_modified_gmt"] = row["date_modified_gmt"]
        self.outbox.append((f"{kind[:-1]}.{event}", json.dumps(self.shown(row))))

    def add_product(self, id_, **fields):
        usual = {
            "name": f"Pan {id_}",
            "type": "simple",
            "status": "publish",
            "catalog_visibility": "visible",
            "permalink": f"{self.url}/product/{id_}/",
            "description": "<p>Cast <b>iron</b>.</p>",
            "sku": f"PAN-{id_}",
            "price": "20",
            "regular_price": "20",
            "sale_price": "",
            "manage_stock": True,
            "stock_quantity": 5,
            "stock_status": "instock",
            "backorders_allowed": False,
            "parent_id": 0,
            "categories": [{"id": 2, "name": "Pots &amp; Pans"}],
            "attributes": [],
        }
        self.save("products", id_, "created", **usual | fields)

    def add_sizes(self, id_, **stock_by_size):
        self.add_product(id_, type="variable", manage_stock=False, stock_quantity=None)
        for own, (size, stock) in enumerate(stock_by_size.items(), id_ + 1):
            option = [{"name": "Size", "option": size}]
            self.add_product(
                own, type="variation", parent_id=id_, attributes=option, stock_quantity=stock
            )
        self.save("products", id_)

    def sell_out(self, id_):
        self.save("products", id_, stock_quantity=0, stock_status="outofstock")

    def add_customer(self, id_, email):
        self.save("customers", id_, "created", email=email, first_name="Sim", last_name=str(id_))

    def add_order(self, id_, quantities, email="", customer=0, **fields):
        lines = []
        for place, (bought, quantity) in enumerate(quantities.items()):
            row = self.rows["products"][bought]
            ids = (row["parent_id"], bought) if row["parent_id"] else (bought, 0)
            line = {"id": id_ * 10 + place, "name": row["name"], "sku": row["sku"], "price": 20}
            line |= {"product_id": ids[0], "variation_id": ids[1], "quantity": quantity}
            lines.append(line | {"total": str(20 * quantity), "total_tax": "0", "meta_data": []})
        usual = {"number": str(id_), "status": "processing", "currency": "EUR", "refunds": []}
        usual |= {"customer_id": customer, "billing": {"email": email}, "meta_data": []}
        usual |= {"total": str(20 * sum(quantities.values())), "line_items": lines}
        self.save("orders", id_, "created", **usual | fields)

    def refund(self, id_, line, quantity):
        meta = [{"key": "_refunded_item_id", "value": str(id_ * 10 + line)}]
        refund = {"id": 9000 + id_, "total": str(-20 * quantity)}
        lines = [{"quantity": -quantity, "meta_data": meta}]
        self.rows[f"orders/{id_}/refunds"] = {refund["id"]: refund | {"line_items": lines}}
        self.save("orders", id_, refunds=[refund])

    def trash(self, kind, id_):
        self.save(kind, id_, status="trash")
        self.outbox[-1] = (f"{kind[:-1]}.deleted", json.dumps({"id": id_}))

    def deliver(self, client, store, secret, deliveries=None):
        deliveries, self.outbox = self.outbox if deliveries is None else deliveries, []
        for topic, body in deliveries:
            signed = b64encode(hmac.digest(secret.encode(), body.encode(), "sha256")).decode()
            headers = {"X-WC-Webhook-Topic": topic, "X-WC-Webhook-Signature": signed}
            headers["X-WC-Webhook-Delivery-ID"] = "the same for all"
            url = f"/api/v1/stores/{store}/webhooks/woocommerce"
            assert client.post(url, body, "application/json", headers=headers).status_code == 200

    # The REST API

    def shown(self, row):
        if row.get("type") != "variable":
            return row
        return row | {"variations": [each["id"] for each in self.variations(row["id"])]}

    def variations(self, parent):
        rows = self.rows["products"].values()
        return [row for row in rows if row["parent_id"] == parent and row["status"] != "trash"]

    def answer(self, request):
        path = request.path.removeprefix("/wp-json/wc/v3/")
        if path == "/wp-json/":
            return as_json({"name": "Pots &amp; Co", "timezone_string": "Europe/Paris"})
        if not self.is_signed(request):
            key = request.args.get("oauth_consumer_key")
            return error("woocommerce_rest_authentication_error", f"{key} is invalid.", 401)
        if request.method != "GET":
            return self.write(request, path)
        match path.split("/"):
            case ["data", "currencies", "current"]:
                return as_json({"code": "EUR"})
            case ["products", parent, "variations"]:
                return self.page(request, self.variations(int(parent)))
            case [kind, id_] if id_.isdigit():
                if row := self.rows[kind].get(int(id_)):
                    return as_json(self.shown(row))
                return error("woocommerce_rest_invalid_id", "Invalid ID.", 404)
        trash = request.args.get("status") == "trash"
        rows = [row for row in self.rows[path].values() if (row.get("status") == "trash") == trash]
        if (since := request.args.get("modified_after")) and path != "customers":
            assert request.args["dates_are_gmt"] == "true" and len(since) == 19
            rows = [row for row in rows if row["date_modified_gmt"] > since]
        return self.page(request, [self.shown(row) for row in rows if not row.get("parent_id")])

    def is_signed(self, request):
        nonce, params = request.args.get("oauth_nonce"), request.args.to_dict()
        signed = SignedRequest(request.url, request.method)
        signed.signature, signed.params = params.pop("oauth_signature", ""), list(params.items())
        is_new = nonce not in self.nonces
        self.nonces.add(nonce)
        return is_new and signature.verify_hmac_sha256(signed, KEYS["client_secret"])

    def page(self, request, rows):
        size, page = int(request.args.get("per_page", 10)), int(request.args.get("page", 1))
        assert size <= 100
        rows = sorted(rows, key=lambda row: row["id"], reverse=request.args.get("order") != "asc")
        totals = {"X-WP-Total": len(rows), "X-WP-TotalPages": -(-len(rows) // size)}
        return as_json(rows[(page - 1) * size : page * size], **totals)

    def write(self, request, path):
        if not self.may_write:
            return error("woocommerce_rest_authentication_error", "No write permissions.", 401)
        webhooks = self.rows["webhooks"]
        if request.method == "DELETE":
            assert request.args["force"] == "true"
            return as_json(webhooks.pop(int(path.split("/")[1])))
        id_ = max(webhooks, default=0) + 1 if path == "webhooks" else int(path.split("/")[1])
        webhooks.setdefault(id_, {"id": id_, "status": "active"}).update(request.json)
        return as_json(webhooks[id_], 201)
