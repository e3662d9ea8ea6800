"""What each platform's connector provides. It only reads: `storing` does the rest."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import ClassVar

from storefront.connectors.changes import CUSTOMERS, ORDERS, PRODUCTS, Changes, Json
from storefront.connectors.models import Delivery, Source


@dataclass(frozen=True)
class Shop:
    """What a source says of itself. A new store takes these."""

    name: str = ""
    currency: str = ""
    time_zone: str = ""


class Connector:
    kinds: ClassVar[tuple[str, ...]] = PRODUCTS, CUSTOMERS, ORDERS  # in reading order
    period: ClassVar[timedelta] = timedelta(minutes=5)
    lists_changes: ClassVar[bool] = True  # or else every pass is a full one, from the start

    def __init__(self, source: Source) -> None:
        self.source = source

    def describe(self) -> Shop:
        """Tries the address and the credentials."""
        raise NotImplementedError

    def prepare(self) -> None:
        """Refreshes the source's facts, before each sync."""

    def read(
        self, kind: str, since: datetime | None, cursor: Json
    ) -> Iterator[tuple[Changes, Json]]:
        """Pages of what changed since then, or of all, each with the cursor to resume from."""
        raise NotImplementedError

    def subscribe(self) -> None:
        """Registers the webhooks that are missing, and revives those that were switched off."""

    def unsubscribe(self) -> None:
        """Removes the webhooks that `subscribe` registered."""

    def read_delivery(self, delivery: Delivery) -> Changes:
        """Asks the platform nothing. What a delivery leaves open goes in `Changes.look_ups`."""
        raise NotImplementedError

    def look_up(self, kind: str, id_: str) -> Changes:
        raise NotImplementedError
