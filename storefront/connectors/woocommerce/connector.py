"""Keeps a store in step with WooCommerce, which never retries a webhook and sends none for some
changes."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cached_property, partial

from django.conf import settings

from storefront.catalogue.models import PATH_SEPARATOR, Category, Product
from storefront.connectors import values
from storefront.connectors.base import Connector, Shop
from storefront.connectors.changes import CUSTOMERS, ORDERS, PRODUCTS, Changes, Json
from storefront.connectors.errors import NotGrantedError, SourceError
from storefront.connectors.fetching import host_of
from storefront.connectors.models import Delivery
from storefront.connectors.woocommerce import reader
from storefront.connectors.woocommerce.client import Client
from storefront.importing.records import PROVISIONAL

ERASURE = "action.woocommerce_ira_erasure"  # the plugin's
EVENTS = "created", "updated", "deleted"
TOPICS = [f"{record}.{event}" for record in ("product", "order", "customer") for event in EVENTS]
TOPICS += ["product.restored", "order.restored", ERASURE]
MAX_DEPTH = 20


class WooCommerceConnector(Connector):
    @cached_property
    def client(self) -> Client:
        return Client(self.source)

    def describe(self) -> Shop:
        currency = self.client.get("data/currencies/current") or {}
        site = self.client.site()
        name, zone = values.unescaped(site.get("name")), site.get("timezone_string") or ""
        return Shop(name, currency.get("code", ""), zone)

    def prepare(self) -> None:
        """Renaming a category changes no product's date, so all products are read again."""
        rows = {row["id"]: row for row in self.client.all("products/categories")}
        paths = {str(id_): _path(rows, row) for id_, row in rows.items()}
        if not self.source.facts.get("categories", {}).items() <= paths.items():
            self.source.readings.filter(kind=PRODUCTS).update(compared_at=None)
        self.source.change(facts={"categories": paths})

    def read(
        self, kind: str, since: datetime | None, cursor: Json
    ) -> Iterator[tuple[Changes, Json]]:
        query: Json = {"role": "all"} if kind == CUSTOMERS else {}
        if since and kind == CUSTOMERS:  # they cannot be filtered by date: these are the newest
            rows, _ = next(self.client.pages(kind, {}, order="desc", **query))
            yield self._fetched(kind, rows), {}
            return
        if since:
            after = f"{since.astimezone(UTC):%Y-%m-%dT%H:%M:%S}"
            query = {"modified_after": after, "dates_are_gmt": "true"}
        for rows, following in self.client.pages(kind, cursor, **query):
            yield self._fetched(kind, rows), (cursor := following)
        if since:
            trash = self.client.all(kind, status="trash", **query)
            ids = [values.platform_id(row["id"]) for row in trash if row["status"] == "trash"]
            yield Changes(deleted=[(kind, id_) for id_ in ids]), cursor

    def look_up(self, kind: str, id_: str) -> Changes:
        row = self.client.get(f"{kind}/{id_}")
        if row is None or row.get("status") == "trash":
            return Changes(deleted=[(kind, id_)])
        if row.get("type") == "variation":
            return self.look_up(kind, values.platform_id(row["parent_id"]))
        if any(str(each["id"]) not in self._paths for each in row.get("categories", ())):
            self.prepare()
        return self._fetched(kind, [row])

    def read_delivery(self, delivery: Delivery) -> Changes:
        row, changes = json.loads(bytes(delivery.body)), Changes()
        if delivery.topic == ERASURE:
            return Changes(erased=list(filter(None, [values.email(row["arg"])])))
        if delivery.topic not in TOPICS or ("id" not in row and "code" in row):
            return changes  # the latter is an error: the record was deleted before it was sent
        record, _, event = delivery.topic.partition(".")
        key = kind, _ = f"{record}s", values.platform_id(int(row["id"]))
        if event == "deleted":
            if row.keys() != {"id"}:  # the topic is not signed
                raise ValueError("A deletion holds only an id")
            return Changes(deleted=[key], look_ups=[] if kind == CUSTOMERS else [key])
        changes.restored = [key] if event == "restored" else []
        self._add(kind, changes, row, fetch=False)
        return changes

    def subscribe(self) -> None:
        """A webhook that was switched off keeps its count of failures, so it is made anew."""
        here, there = host_of(self.source.webhook_url), host_of(self.source.url)
        if here in ("localhost", "127.0.0.1", "::1") and there not in settings.PRIVATE_SOURCE_HOSTS:
            raise SourceError("The shop cannot reach this site: set SITE_URL to a public address.")
        secret, own = self.source.secrets["webhook_secret"], self._webhooks()
        name = f"IRA Storefront {self.source.secret_fingerprint}"
        working = {w["topic"]: w for w in own if w["status"] == "active" and w["name"] == name}
        same = {"name": name, "delivery_url": self.source.webhook_url, "secret": secret}
        try:
            self._delete([each for each in own if each not in working.values()])
            for topic in (topic for topic in TOPICS if topic not in working):
                self.client.write("POST", "webhooks", same | {"topic": topic})
        except NotGrantedError:
            raise SourceError("To register them, the key needs Read/Write permission.") from None

    def unsubscribe(self) -> None:
        self._delete(self._webhooks())

    def _webhooks(self) -> list[Json]:
        url = self.source.webhook_url
        return [each for each in self.client.all("webhooks") if each["delivery_url"] == url]

    def _delete(self, webhooks: list[Json]) -> None:
        for webhook in webhooks:
            self.client.write("DELETE", f"webhooks/{webhook['id']}?force=true")

    def _fetched(self, kind: str, rows: list[Json]) -> Changes:
        changes = Changes().read_each(kind, rows, partial(self._add, kind, fetch=True))
        ids = [row["id"] for row in rows] + [v for row in rows for v in row.get("variations", ())]
        changes.restored = [(kind, str(id_)) for id_ in ids if kind != CUSTOMERS]
        return changes

    def _add(self, kind: str, changes: Changes, row: Json, fetch: bool) -> None:
        """With `fetch`, asks at once for what the row leaves open."""
        if row.get("status") == "trash":
            changes.deleted.append((kind, values.platform_id(row["id"])))
        elif kind == PRODUCTS:
            self._add_product(changes, row, fetch)
        elif kind == ORDERS:
            self._add_order(changes, row, fetch)
        else:
            changes.customers.append(reader.customer(row))

    def _add_product(self, changes: Changes, row: Json, fetch: bool) -> None:
        is_variation = row["type"].endswith("variation")
        id_ = values.platform_id(row["parent_id" if is_variation else "id"])
        products = Product.objects.filter(store=self.source.store, external_id=id_)
        if is_variation:
            changes.products.append(reader.one_variation(row))
            known = products.exclude(source__in=PROVISIONAL).exists()
            changes.waits_for = None if known else (PRODUCTS, id_)
            changes.look_ups.append((PRODUCTS, id_))
            return
        if not (row["type"].startswith("variable") or row.get("variations")):
            variants = reader.only_variant(row)
        elif fetch:
            variants = reader.all_variants(row, self.client.all(f"products/{id_}/variations"))
        else:
            has_variants = products.filter(variants__external_id__gt="").exists()
            variants = reader.unlisted_variants(row, has_variants)
            changes.look_ups.append((PRODUCTS, id_))
        if any(str(each["id"]) not in self._paths for each in row.get("categories", ())):
            changes.look_ups.append((PRODUCTS, id_))
        changes.products.append(reader.product(row, self._path_of) | variants)

    def _add_order(self, changes: Changes, row: Json, fetch: bool) -> None:
        id_, refunds = values.platform_id(row["id"]), None
        if row.get("refunds") and fetch:
            refunds = self.client.all(f"orders/{id_}/refunds")
        elif row.get("refunds"):
            changes.look_ups.append((ORDERS, id_))
        order = reader.order(row, refunds)
        changes.orders.append((order, row.get("currency", "")))
        if reader.is_anonymised(row):
            changes.anonymised.append(order.order_id)

    @property
    def _paths(self) -> dict[str, str]:
        return self.source.facts.get("categories", {})  # type: ignore[no-any-return]

    def _path_of(self, category: Json) -> str:
        """A product names no parents. Without the API, a stored category of that name has them."""
        if path := self._paths.get(str(category["id"])):
            return path
        name = _name(category)
        stored = Category.objects.filter(store=self.source.store, name=name)
        paths = list(stored.values_list("path", flat=True))
        return paths[0] if len(paths) == 1 else name


def _path(rows: dict[int, Json], row: Json) -> str:
    names = [_name(row)]
    while (row := rows.get(row["parent"], {})) and len(names) < MAX_DEPTH:
        names.append(_name(row))
    return PATH_SEPARATOR.join(reversed(names))


def _name(category: Json) -> str:
    return values.unescaped(category["name"]).replace(">", "›")
