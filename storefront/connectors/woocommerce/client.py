"""WooCommerce's REST API, version 3."""

import math
from collections.abc import Iterator
from typing import Any

from requests_oauthlib import OAuth1

from storefront.connectors.changes import Json
from storefront.connectors.errors import NotGrantedError, SourceError
from storefront.connectors.fetching import Reply, call, host_of, retried
from storefront.connectors.models import Source

PAGE_SIZE = 100


class Client:
    def __init__(self, source: Source) -> None:
        self.url = source.url
        key, secret = source.secrets["client_id"], source.secrets["client_secret"]
        # Over plain HTTP, WooCommerce takes only signed requests.
        signed = OAuth1(key, secret, signature_type="query", signature_method="HMAC-SHA256")
        self.auth = (key, secret) if self.url.startswith("https:") else signed

    def get(self, path: str) -> Json | None:
        """One record, or None if WooCommerce itself says that there is none."""
        reply = self._send("GET", path)
        if reply.status == 404 and "invalid" in _error(reply).get("code", ""):
            return None
        return dict(self._checked(reply, dict))

    @retried
    def site(self) -> Json:
        """WordPress's name and time zone, if it tells them."""
        reply = call("GET", f"{self.url}/wp-json/", params={"_fields": "name,timezone_string"})
        return reply.data if isinstance(reply.data, dict) else {}

    def write(self, method: str, path: str, body: Json | None = None) -> None:
        self._checked(self._send(method, path, json=body), dict)

    def all(self, path: str, **query: Any) -> list[Json]:
        return [row for rows, _ in self.pages(path, {}, **query) for row in rows]

    def pages(self, path: str, cursor: Json, **query: Any) -> Iterator[tuple[list[Json], Json]]:
        """Each page from the cursor on, with the cursor that follows it."""
        page, total = cursor.get("page", 1), cursor.get("total", 0)
        while True:
            paging = {"per_page": PAGE_SIZE, "page": page, "orderby": "id", "order": "asc"}
            reply = self._send("GET", path, params=paging | query)
            rows = self._checked(reply, list)
            before, total = total, int(reply.headers.get("X-WP-Total", 0))
            if total < before and page > 1:  # deletions have moved unread rows to earlier pages
                page = max(1, page - math.ceil((before - total) / PAGE_SIZE))
                continue
            page += 1
            yield rows, {"page": page, "total": total}
            if not rows or page > int(reply.headers.get("X-WP-TotalPages", page)):
                return

    @retried
    def _send(self, method: str, path: str, **options: Any) -> Reply:
        return call(method, f"{self.url}/wp-json/wc/v3/{path}", auth=self.auth, **options)

    def _checked(self, reply: Reply, shape: type) -> Any:
        if reply.status < 300 and isinstance(reply.data, shape):
            return reply.data
        host, error = host_of(self.url), _error(reply)
        if reply.status in (401, 403) and error:
            raise NotGrantedError(f"{host} refused the key: {error.get('message')}")
        if error and reply.status != 404:
            raise SourceError(f"{host} answered: {error.get('message')}")
        raise SourceError(
            f"{host} did not answer as WooCommerce does (status {reply.status}). Check the "
            "address, and that Settings > Permalinks in WordPress is not “Plain”."
        )


def _error(reply: Reply) -> Json:
    return reply.data if isinstance(reply.data, dict) and "code" in reply.data else {}
