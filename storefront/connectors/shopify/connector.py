"""Keeps a store in step with Shopify: by the admin's own webhooks, or through an app."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property, partial
from itertools import islice

from storefront.catalogue.models import Variant
from storefront.connectors import values
from storefront.connectors.base import Connector, Shop
from storefront.connectors.changes import CUSTOMERS, ORDERS, PRODUCTS, Changes, Json
from storefront.connectors.errors import NotGrantedError, SourceError
from storefront.connectors.models import Delivery
from storefront.connectors.shopify import queries, reader, shapes
from storefront.connectors.shopify.client import Client
from storefront.importing.models import OrderVersion
from storefront.importing.writers.finding import PLATFORM, Finder

PAGE_SIZE = 200
STOCK = "inventory"
TOPICS = {  # by the scope that they need
    "products": ["PRODUCTS_CREATE", "PRODUCTS_UPDATE", "PRODUCTS_DELETE"],
    "inventory": ["INVENTORY_LEVELS_UPDATE"],
    "orders": ["ORDERS_CREATE", "ORDERS_UPDATED", "ORDERS_DELETE"],
    "customers": [
        "CUSTOMERS_CREATE",
        "CUSTOMERS_UPDATE",
        "CUSTOMERS_DELETE",
        "CUSTOMERS_EMAIL_MARKETING_CONSENT_UPDATE",
    ],
}
SHAPES = {PRODUCTS: shapes.product, CUSTOMERS: shapes.customer, ORDERS: shapes.order}
LOOK_UPS = {
    PRODUCTS: ("Product", queries.PRODUCT),
    CUSTOMERS: ("Customer", queries.CUSTOMER),
    ORDERS: ("Order", queries.ORDER),
}
PROTECTED = (
    "Give the app the scopes read_orders and read_customers, and turn on protected customer "
    "data, with name and email, under Settings > Access requests."
)
SIXTY_DAYS = (
    "Without the scope read_all_orders, Shopify shows only the last 60 days of orders. "
    "Load an export of orders for the older ones."
)


class ShopifyConnector(Connector):
    @cached_property
    def client(self) -> Client:
        return Client(self.source)

    def describe(self) -> Shop:
        shop = self.client.query(queries.SHOP)["shop"]
        return Shop(shop["name"], shop["currencyCode"], shop["ianaTimezone"])

    def prepare(self) -> None:
        answer = self.client.query(queries.SHOP)
        scopes = [each["handle"] for each in answer["currentAppInstallation"]["accessScopes"]]
        site = answer["shop"]["primaryDomain"]["url"].rstrip("/")
        if "read_all_orders" in set(scopes) - set(self.source.facts.get("scopes", scopes)):
            self.source.readings.filter(kind=ORDERS).delete()
        advice = "" if "read_all_orders" in scopes else SIXTY_DAYS
        self.source.change(facts={"site": site, "scopes": scopes, "advice": advice})

    def read(
        self, kind: str, since: datetime | None, cursor: Json
    ) -> Iterator[tuple[Changes, Json]]:
        search = f"updated_at:>'{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}'" if since else ""
        try:
            if not cursor:
                cursor = {"export": self.client.start_bulk(queries.export(kind, search)), "done": 0}
                yield Changes(), cursor
            nodes = islice(self.client.bulk_results(cursor["export"]), cursor["done"], None)
            while page := list(islice(nodes, PAGE_SIZE)):
                cursor = cursor | {"done": cursor["done"] + len(page)}
                yield Changes().read_each(kind, page, partial(self._add_node, kind)), cursor
        except NotGrantedError as error:
            needed = "Give the app the scopes read_products and read_inventory."
            raise NotGrantedError(f"{error} {needed if kind == PRODUCTS else PROTECTED}") from None

    def look_up(self, kind: str, id_: str) -> Changes:
        if kind == STOCK:
            item = self.client.query(queries.STOCKED, id=f"gid://shopify/InventoryItem/{id_}")
            variants = item["inventoryItem"]["variants"]["nodes"] if item["inventoryItem"] else []
            ids, kind = {values.platform_id(each["product"]["id"]) for each in variants}, PRODUCTS
        else:
            ids = {id_}
        changes = Changes()
        for each in ids:
            if node := self._fetch(kind, each):
                self._add_node(kind, changes, node)
            elif kind != ORDERS:  # an order may only be too old to be shown
                changes.deleted.append((kind, each))
        return changes

    def read_delivery(self, delivery: Delivery) -> Changes:
        row, changes = json.loads(bytes(delivery.body)), Changes()
        match delivery.topic.split("/"):
            case ["products" | "orders" | "customers" as kind, "delete"]:
                changes.deleted.append((kind, values.platform_id(row["id"])))
            case ["customers", "redact"]:
                person = row["customer"]
                changes.deleted.append((CUSTOMERS, values.platform_id(person.get("id"))))
                changes.erased += filter(None, [values.email(person.get("email"))])
                redacted = self._orders(row.get("orders_to_redact") or [])
                changes.anonymised += [order.order_id for order in redacted]
            case ["customers", "data_request"]:
                changes.problems.append(
                    f"Shopify's customer {values.platform_id(row['customer']['id'])} has asked "
                    "for their data. Export it from their page in the admin."
                )
            case ["customers_email_marketing_consent", "update"]:
                changes.customers += reader.consent(row)
            case ["refunds", "create"]:
                changes.refunds.append(refund := reader.refund(row))
                changes.look_ups.append((ORDERS, refund.order))
                changes.waits_for = None if self._orders([refund.order]) else changes.look_ups[0]
            case ["inventory_levels", _]:
                changes.look_ups.append((STOCK, values.platform_id(row["inventory_item_id"])))
            case ["products", "create" | "update"]:
                changes.products.append(reader.product(row, self._site, self._untracked(row)))
                changes.look_ups.append((PRODUCTS, values.platform_id(row["id"])))
            case ["orders", event] if event != "edited":  # that one holds only a difference
                self._add(ORDERS, changes, row)
            case ["customers", "create" | "update" | "enable" | "disable"]:
                self._add(CUSTOMERS, changes, row)
        return changes

    def subscribe(self) -> None:
        """Shopify deletes a subscription whose deliveries have failed for four hours."""
        url = self.source.webhook_url
        if not url.startswith("https://"):
            raise SourceError("Shopify sends them only to HTTPS: set SITE_URL to such an address.")
        present, denied = {each["topic"] for each in self._subscriptions()}, []
        for scope, topics in TOPICS.items():
            try:
                for topic in (topic for topic in topics if topic not in present):
                    self.client.mutate(queries.SUBSCRIBE, topic=topic, uri=url)
            except SourceError:
                denied.append(scope)
        if denied:
            raise SourceError(f"Shopify refused those for {' and '.join(denied)}.")

    def unsubscribe(self) -> None:
        for subscription in self._subscriptions():
            self.client.mutate(queries.UNSUBSCRIBE, id=subscription["id"])

    def _subscriptions(self) -> list[Json]:
        found = self.client.query(queries.SUBSCRIPTIONS, uri=self.source.webhook_url)
        return list(found["webhookSubscriptions"]["nodes"])

    def _fetch(self, kind: str, id_: str) -> Json | None:
        """One record, with every page of its variants or lines."""
        (name, query), children, after = LOOK_UPS[kind], [], None
        gid = f"gid://shopify/{name}/{id_}"
        while node := self.client.query(query, id=gid, after=after)["record"]:
            page = node.get("children", {"nodes": [], "pageInfo": {}})
            children += page["nodes"]
            if not page["pageInfo"].get("hasNextPage"):
                return dict(node, children=children)
            after = page["pageInfo"]["endCursor"]
        return None

    def _add_node(self, kind: str, changes: Changes, node: Json) -> None:
        self._add(kind, changes, SHAPES[kind](node))

    def _add(self, kind: str, changes: Changes, row: Json) -> None:
        if kind == PRODUCTS:
            changes.products.append(reader.product(row, self._site))
        elif kind == ORDERS:
            changes.orders.append((reader.order(row), row.get("currency", "")))
        elif customer := reader.customer(row):
            changes.customers.append(customer)
        else:
            changes.skipped.append(values.platform_id(row["id"]))

    @property
    def _site(self) -> str:
        return str(self.source.facts.get("site", ""))

    def _orders(self, ids: list[object]) -> list[OrderVersion]:
        known = OrderVersion.objects.filter(store=self.source.store)
        return list(known.filter(platform_id__in=list(map(values.platform_id, ids))))

    def _untracked(self, row: Json) -> set[str]:
        id_, handle = values.platform_id(row["id"]), row["handle"]
        finder = Finder(self.source.store, [id_, handle])
        pks = [found.pk for found in finder.by_alias(id_, PLATFORM) or finder.by_code(handle)]
        uncounted = Variant.objects.filter(product__in=pks, counted=False)
        names = (reader.variant_names(v.external_id, v.sku, v.options.values()) for v in uncounted)
        return set().union(*names)
