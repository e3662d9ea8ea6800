"""Pre-stored lists (report §3): made after a rebuild, and again when their customer changes."""

from collections.abc import Sequence

import numpy as np
from django.db import transaction

from recommender.arrays import is_in, top
from storefront.customers.models import Customer
from storefront.serving.models import PrestoredList
from storefront.serving.packing import pack
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import StoreState

LENGTH = 200
MAX_CUSTOMERS = 50_000
BATCH = 200


def most_recent_customers(state: StoreState) -> list[int]:
    """Those worth pre-storing after a rebuild. The others are answered live."""
    if (snapshot := state.engines.snapshot) is None:
        return []
    events = snapshot.data.events
    last = np.flatnonzero((np.diff(events.customer, append=-1) != 0) & (events.customer >= 0))
    recent = events.customer[last[top(-events.age[last], MAX_CUSTOMERS)]]
    return list(snapshot.keys.customer_pks[recent].tolist())


def prestore(state: StoreState, customer_pks: Sequence[int]) -> None:
    """Lists hold what the customer may be offered, before stock, rules and the frequency cap."""
    for start in range(0, len(customer_pks), BATCH):
        customers = Customer.objects.filter(pk__in=customer_pks[start : start + BATCH])
        ids = list(customers.values_list("external_id", flat=True))
        lists = [made for id_ in ids if (made := _make_list(state, id_))]
        with transaction.atomic():
            present = set(customers.values_list("pk", flat=True))
            PrestoredList.objects.bulk_create(
                [made for made in lists if made.customer_id in present],
                update_conflicts=True,
                unique_fields=["customer"],
                update_fields=["customer_revision", "build_folder", "scores"],
            )


def _make_list(state: StoreState, customer_id: str) -> PrestoredList | None:
    loaded, shopper = state.engines.get("auto"), load_context(state, customer_id)
    if loaded is None or shopper.customer_pk is None or not shopper.personalised:
        return None
    query = shopper.query(loaded.snapshot)
    scores = loaded.engine.score(query)
    scores = scores[~is_in(scores.products, query.excluded)]
    return PrestoredList(
        customer_id=shopper.customer_pk,
        customer_revision=shopper.revision,
        build_folder=loaded.build.folder,
        scores=pack(scores[top(scores.values, LENGTH)]),
    )
