"""Shopify's Admin GraphQL API: tokens that expire, throttling, and bulk results."""

import json
import time
from collections import defaultdict
from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import IO, Any

from django.conf import settings

from storefront.connectors.changes import Json
from storefront.connectors.errors import (
    ExportLostError,
    NotGrantedError,
    NotReadyError,
    PassingError,
    SourceError,
)
from storefront.connectors.fetching import EXPORT, call, download, retried
from storefront.connectors.models import Source
from storefront.connectors.shopify import queries

VERSION = "2026-04"
POLL_SECONDS = (0, 0.5, 1, 2, 4)


class Client:
    def __init__(self, source: Source) -> None:
        self.source = source

    @retried
    def query(self, text: str, **variables: Any) -> Json:
        token = self.source.secrets.get("access_token") or self.source.token or self._new_token()
        reply = call(
            "POST",
            f"{self.source.url}/admin/api/{VERSION}/graphql.json",
            json={"query": text, "variables": variables},
            headers={"X-Shopify-Access-Token": token},
        )
        if reply.status == 401:
            self.source.change(token="")
            raise PassingError("Shopify refused the access token.")
        if reply.status != 200 or not isinstance(reply.data, dict):
            raise SourceError(f"Shopify answered with status {reply.status}. Is the shop open?")
        if reply.data.get("errors"):
            raise _failure(reply.data)
        return dict(reply.data["data"])

    def mutate(self, text: str, **variables: Any) -> Json:
        (result,) = self.query(text, **variables).values()
        if errors := result["userErrors"]:
            raise _failure({"errors": errors})
        return dict(result)

    def start_bulk(self, query: str) -> str:
        return str(self.mutate(queries.START_BULK, query=query)["bulkOperation"]["id"])

    def bulk_results(self, operation: str) -> Iterator[Json]:
        """The operation's records, each with the lines that belong to it under `children`."""
        if url := self._result_url(operation):
            with TemporaryFile(dir=settings.IRA_HOME / "scratch") as file:
                download(url, file, EXPORT)
                yield from _grouped(file)

    def _result_url(self, operation: str) -> str | None:
        """None if the result is empty."""
        for seconds in POLL_SECONDS:
            time.sleep(seconds)
            bulk = self.query(queries.BULK, id=operation)["bulkOperation"] or {"status": "EXPIRED"}
            if bulk["status"] == "COMPLETED":
                return bulk["url"]  # type: ignore[no-any-return]
            if bulk.get("errorCode") == "ACCESS_DENIED":
                raise NotGrantedError("Shopify denied access.")
            if bulk["status"] not in ("CREATED", "RUNNING"):
                raise ExportLostError(f"Shopify's export ended as {bulk['status'].lower()}.")
        raise NotReadyError

    def _new_token(self) -> str:
        keys = {name: self.source.secrets[name] for name in ("client_id", "client_secret")}
        form = {"grant_type": "client_credentials", **keys}
        reply = call("POST", f"{self.source.url}/admin/oauth/access_token", data=form)
        if not isinstance(reply.data, dict) or "access_token" not in reply.data:
            raise SourceError(
                "Shopify refused the client id and secret. The app must be installed in this "
                "shop, and belong to the same organisation."
            )
        self.source.change(token=reply.data["access_token"])
        return self.source.token


def _failure(answer: Json) -> SourceError:
    error = answer["errors"][0]
    code, message = error.get("extensions", {}).get("code"), error["message"]
    if code == "THROTTLED" or message == "Throttled":
        cost = answer["extensions"]["cost"]
        bucket = cost["throttleStatus"]
        wait = (cost["requestedQueryCost"] - bucket["currentlyAvailable"]) / bucket["restoreRate"]
        return PassingError("Shopify is limiting how fast we may ask.", wait)
    if code == "ACCESS_DENIED" or "not approved" in message or "Access denied" in message:
        return NotGrantedError(f"Shopify denied access: {message}")
    kind = PassingError if code == "INTERNAL_SERVER_ERROR" else SourceError
    return kind(f"Shopify answered: {message}")


def _grouped(file: IO[bytes]) -> Iterator[Json]:
    """A child may stand anywhere in the file, so only the lines' places are held in memory."""
    places, place = defaultdict[str | None, list[int]](list), 0
    for line in file:
        places[json.loads(line).get("__parentId")].append(place)
        place += len(line)

    def read(place: int) -> Json:
        file.seek(place)
        return dict(json.loads(file.readline()))

    for record in map(read, places[None]):
        yield record | {"children": list(map(read, places[record["id"]]))}
