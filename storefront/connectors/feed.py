"""Reads a Google Merchant feed, which is always the whole catalogue."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from io import BytesIO

from django.core.exceptions import ValidationError

from storefront.connectors.base import Connector, Shop
from storefront.connectors.changes import PRODUCTS, Changes, Json, product_update
from storefront.connectors.errors import SourceError
from storefront.connectors.fetching import FEED, download
from storefront.importing.batch import Batch
from storefront.importing.feeds import read_feed
from storefront.importing.writers.base import in_chunks


class FeedConnector(Connector):
    kinds = (PRODUCTS,)
    period = timedelta(minutes=30)
    lists_changes = False

    def describe(self) -> Shop:
        return Shop(currency=self._batch().currency)

    def read(
        self, kind: str, since: datetime | None, cursor: Json
    ) -> Iterator[tuple[Changes, Json]]:
        batch, own = self._batch(), self.source.store.currency
        if batch.currency not in ("", own):
            raise SourceError(f"Its prices are in {batch.currency}, and the store's in {own}.")
        if unread := sorted(batch.unread_products):
            problem = f"Some items could not be read, such as {unread[0][:40]!r}."
            yield Changes(products=list(map(product_update, unread)), problems=[problem]), {}
        for records in in_chunks(batch.products):
            whole = [
                each | {"all_variants": each["product_id"] not in batch.unread_products}
                for each in records
            ]
            yield Changes(products=whole), {}

    def _batch(self) -> Batch:
        download(self.source.url, file := BytesIO(), FEED)
        try:
            return read_feed(self.source.store, file.getvalue())
        except ValidationError as error:
            raise SourceError(" ".join(error.messages)) from None
