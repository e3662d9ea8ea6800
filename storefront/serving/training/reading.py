"""Reads a store from the database into a `Dataset`."""

from collections import defaultdict
from itertools import count
from typing import Any

import numpy as np
from django.db.models import FloatField, Func, Value
from django.db.models.functions import Coalesce

from recommender.arrays import Ints, ints, positions
from recommender.data.catalogue import Catalogue, Demographics
from recommender.data.clock import Clock
from recommender.data.dataset import Dataset
from recommender.data.events import Events, Scale
from recommender.data.timeline import in_trading_time
from storefront.catalogue.models import Store
from storefront.customers.bulk import read_rows
from storefront.customers.models import Customer, Event
from storefront.customers.models.activity import NOT_RETURNED
from storefront.serving.runtime.catalogue import CatalogueIndex, read_catalogue
from storefront.serving.runtime.text import NO_TEXT
from storefront.serving.snapshots import Keys
from storefront.serving.statements import epoch_seconds

BATCH = 50_000


def read_store(store: Store) -> tuple[Dataset, Keys]:
    """Customers are read before events, so an event that arrives in between outdates its customer.

    Those who turned personalisation off count as guests.
    """
    customers = Customer.objects.filter(store=store, personalised=True).order_by("pk")
    rows = list(customers.values_list("pk", "revision", "demographics"))
    customer_pks, revisions = (np.array([row[at] for row in rows], np.int64) for at in (0, 1))
    demographics = Demographics.of([row[2] if isinstance(row[2], dict) else {} for row in rows])
    store = Store.objects.get(pk=store.pk)  # for its revisions
    index, stock = read_catalogue(store)
    text = NO_TEXT.updated(store, index, stock.revision)
    catalogue = Catalogue(
        stock.price, stock.offered, index.lattice, text.words, index.ids, index.names
    )
    table = _read_columns(store)
    events, clock = _events(table, index, customer_pks, store.scale)
    data = Dataset(catalogue, demographics, events, store.scale)
    return data, Keys(customer_pks, revisions, int(table["pk"].max(initial=0)), clock, text.version)


def _events(
    table: dict[str, Any], index: CatalogueIndex, customer_pks: Ints, scale: Scale
) -> tuple[Events, Clock]:
    log = Events(
        index.indices_of(table["product"]),
        table["kind"],
        table["value"],
        table["time"],
        positions(customer_pks, table["customer"]),
        table["order"],
        table["visit"],
    )
    return in_trading_time(log[np.argsort(table["pk"])], scale)


def _read_columns(store: Store) -> dict[str, Any]:
    seconds = Func(
        "timestamp", template=epoch_seconds("%(expressions)s"), output_field=FloatField()
    )
    kept = Event.objects.filter(NOT_RETURNED, store=store)
    query = kept.values_list(
        "pk",
        "product",
        Coalesce("customer", Value(-1), output_field=Event._meta.pk),
        "kind",
        "value",
        seconds,
        "order_id",
        "visit_id",
    )
    numbers = {
        "pk": "i8",
        "product": "i8",
        "customer": "i8",
        "kind": "i1",
        "value": "f4",
        "time": "f8",
    }
    row_type = np.dtype([*numbers.items(), ("order", "O"), ("visit", "O")])
    columns: dict[str, list[Any]] = {name: [np.empty(0, kind)] for name, kind in numbers.items()}
    numbering = {name: defaultdict(count().__next__, {"": -1}) for name in ("order", "visit")}
    columns |= {name: [ints([])] for name in numbering}
    for rows in read_rows(query, BATCH):
        batch = np.array(rows, row_type)
        for name in numbers:
            columns[name].append(batch[name].copy())
        for name, known in numbering.items():
            columns[name].append(np.fromiter(map(known.__getitem__, batch[name]), np.int32))
    return {name: np.concatenate(parts) for name, parts in columns.items()}
