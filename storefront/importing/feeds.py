"""Reads a Google Merchant feed that was fetched, for `write_products`."""

import io

from storefront.catalogue.models import Store
from storefront.importing.batch import Batch
from storefront.importing.formats.platforms import GOOGLE_FEED
from storefront.importing.options import Options, Source
from storefront.importing.reading import read_batch


def read_feed(store: Store, data: bytes) -> Batch:
    """XML or tab-separated, perhaps packed. Raises `ValidationError` if it is no feed.

    The batch has `products`, `currency`, `unread_products` and the `report` of skipped rows.
    """
    source = Source("The feed", lambda: io.BytesIO(data), GOOGLE_FEED.name, as_mapped=True)
    return read_batch(store, source, Options(time_zone=store.time_zone))
