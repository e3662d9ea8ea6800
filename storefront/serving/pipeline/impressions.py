"""The shown log. It is buffered, so a recommendation never waits for the write lock."""

import logging
import random
import threading
import time
from collections import deque
from hashlib import blake2b
from typing import Any

from django.db import DatabaseError, connection, transaction
from django.utils import timezone

from recommender.data.clock import DAY
from storefront.customers.bulk import insert_rows, stamp, still_stored
from storefront.customers.locks import unsynced
from storefront.customers.models import Customer
from storefront.serving.models import Click, Impression
from storefront.serving.pipeline.request import Item, ListRequest
from storefront.serving.pipeline.shopper import ShopperContext

FLUSH_SECONDS = 1
MAX_BUFFERED = 100_000
COLUMNS = [
    "key",
    "store_id",
    "customer_id",
    "visit_id",
    "placement",
    "products",
    "engines",
    "tag",
    "shown_at",
]
CUSTOMER = COLUMNS.index("customer_id")

log = logging.getLogger(__name__)
_chance = random.Random()
_buffer: deque[tuple[Any, ...]] = deque(maxlen=MAX_BUFFERED)


def log_impression(shopper: ShopperContext, ask: ListRequest, items: list[Item]) -> str:
    """Returns the list's key. The same list again in a visit, as after a reload, counts once."""
    products = " ".join([str(item.pk) for item in items])
    engines = " ".join([item.engine for item in items])
    who = (shopper.customer_pk, shopper.visit) if shopper.personalised else (None, "")
    store = shopper.state.store.pk
    if who[1]:
        occasion = repr((store, who, ask.placement, ask.tag, products)).encode()
        digest = blake2b(occasion, digest_size=9).hexdigest()
    else:
        digest = f"{int(time.time()) % DAY:05x}{_chance.getrandbits(52):013x}"
    key = f"{int(time.time()) // DAY:05x}{digest}"  # the day keeps inserts in one part of the index
    now = stamp(timezone.now())
    _buffer.append((key, store, *who, ask.placement, products, engines, ask.tag, now))
    return key


def log_click(store_pk: int, shown_key: str, product_pk: int) -> None:
    """The list may still be in some process's buffer, so reports check that it held the product."""
    click = Click(store_id=store_pk, impression_id=shown_key, product_id=product_pk)
    with unsynced():
        Click.objects.bulk_create([click], ignore_conflicts=True)


def flush() -> None:
    rows = [_buffer.popleft() for _ in range(len(_buffer))]
    if not rows:
        return
    try:
        with unsynced(), transaction.atomic():
            insert_rows(Impression, COLUMNS, _unerased(rows))
    except DatabaseError:
        log.exception("The shown log waits for the database")
        _buffer.extendleft(reversed(rows))
        connection.close()


def _unerased(rows: list[tuple[Any, ...]]) -> list[tuple[Any, ...]]:
    """A customer may have been erased, by any process, while their rows waited here."""
    named = {row[CUSTOMER] for row in rows} - {None}
    erased = named - still_stored(Customer, named) if named else named
    return [row for row in rows if row[CUSTOMER] not in erased]


def keep_flushing() -> None:
    """For web processes. `atexit` does not run under granian, so this watches the main thread."""

    def loop() -> None:
        while threading.main_thread().is_alive():
            threading.main_thread().join(FLUSH_SECONDS)
            flush()

    threading.Thread(target=loop, name="shown-log").start()
