"""The log of impressions and clicks. It is buffered, so a list never waits for the write lock."""

import logging
import random
import threading
import time
from collections import deque
from collections.abc import Sequence
from hashlib import blake2b
from typing import NamedTuple

from django.core import signing
from django.db import InterfaceError, OperationalError, connection, transaction
from django.utils import timezone

from recommender.data.clock import DAY
from storefront.customers.bulk import insert_rows, stamp, still_stored
from storefront.customers.locks import unsynced
from storefront.customers.models import Customer
from storefront.serving.models import Click, Impression
from storefront.serving.pipeline.request import Item
from storefront.serving.pipeline.shopper import ShopperContext

FLUSH_SECONDS = 1
MAX_BUFFERED = 100_000
SALT = "impression"


class NewImpression(NamedTuple):
    """An `Impression` on its way in, with values that are ready for the database."""

    key: str
    store_id: int
    customer_id: int | None
    visit_id: str
    placement: str
    products: str
    engines: str
    tag: str
    shown_at: str


log = logging.getLogger(__name__)
_chance = random.Random()
_buffer: deque[NewImpression] = deque(maxlen=MAX_BUFFERED)


def log_impression(
    shopper: ShopperContext, placement: str, tag: str = "", items: Sequence[Item] = ()
) -> str:
    """Logs a list as shown, and returns its key."""
    impression = _impression(shopper, placement, tag, items)
    _buffer.append(impression)
    return impression.key


def log_when_seen(shopper: ShopperContext, placement: str, tag: str, items: Sequence[Item]) -> str:
    """Returns a signed token for `log_seen`, and leaves the list unlogged until then.

    The shopper joins an experiment at once, since an arm without a list has nothing to see.
    """
    if tag:
        log_impression(shopper, placement, tag)
    return signing.dumps(_impression(shopper, placement, tag, items), salt=SALT, compress=True)


def log_seen(store_pk: int, token: str) -> str | None:
    """Logs the token's list, once, and returns its key. None for an old or a foreign token."""
    try:
        impression = NewImpression._make(signing.loads(token, salt=SALT, max_age=DAY))
    except signing.BadSignature:
        return None
    if impression.store_id != store_pk:
        return None
    _buffer.append(impression._replace(shown_at=stamp(timezone.now())))
    return impression.key


def _impression(
    shopper: ShopperContext, placement: str, tag: str, items: Sequence[Item]
) -> NewImpression:
    """The same list again in a visit, as after a reload, has the same key, and so counts once."""
    listings = shopper.state.catalogue.listings
    products = " ".join([str(listings[item.product].pk) for item in items])
    engines = " ".join([item.engine for item in items])
    customer, visit = (shopper.customer_pk, shopper.visit) if shopper.personalised else (None, "")
    store = shopper.state.store.pk
    if visit:
        occasion = repr((store, customer, visit, placement, tag, products)).encode()
        digest = blake2b(occasion, digest_size=9).hexdigest()
    else:
        digest = f"{int(time.time()) % DAY:05x}{_chance.getrandbits(52):013x}"
    key = f"{int(time.time()) // DAY:05x}{digest}"  # the day keeps inserts in one part of the index
    now = stamp(timezone.now())
    return NewImpression(key, store, customer, visit, placement, products, engines, tag, now)


def log_click(store_pk: int, impression_key: str, product_pk: int, visit: str = "") -> None:
    """The list may still be in some process's buffer, so reports check that it held the product."""
    click = Click(
        store_id=store_pk, impression_id=impression_key, product_id=product_pk, visit_id=visit
    )
    with unsynced():
        Click.objects.bulk_create([click], ignore_conflicts=True)


def flush() -> None:
    """Writes the buffer. Rows wait while the database is away; one that it rejects is dropped."""
    rows = [_buffer.popleft() for _ in range(len(_buffer))]
    try:
        _write(rows)
    except (OperationalError, InterfaceError):
        log.exception("The impression log waits for the database")
        _buffer.extendleft(reversed(rows))
        connection.close()


def _write(rows: list[NewImpression]) -> None:
    """Halves a rejected batch until the row at fault stands alone."""
    if not rows:
        return
    try:
        with unsynced(), transaction.atomic():
            insert_rows(Impression, NewImpression._fields, _unerased(rows))
    except (OperationalError, InterfaceError):
        raise
    except Exception:  # each driver has errors of its own for a value that it cannot store
        if len(rows) == 1:
            log.exception("An impression of %r was rejected", rows[0].placement)
        else:
            _write(rows[: len(rows) // 2])
            _write(rows[len(rows) // 2 :])


def _unerased(rows: list[NewImpression]) -> list[NewImpression]:
    """A customer may have been erased, by any process, while their rows waited here."""
    named = {row.customer_id for row in rows if row.customer_id}
    erased = named - still_stored(Customer, named) if named else named
    return [row for row in rows if row.customer_id not in erased]


def keep_flushing() -> None:
    """For web processes. `atexit` does not run under granian, so this watches the main thread."""

    def loop() -> None:
        while threading.main_thread().is_alive():
            threading.main_thread().join(FLUSH_SECONDS)
            flush()

    threading.Thread(target=loop, name="impression-log").start()
