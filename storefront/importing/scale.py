"""Settles the rating scale, so that no rating is clipped or silently lost."""

import polars as pl
from django.core.exceptions import ValidationError
from django.db.models import Max, Min

from storefront.catalogue.models import Store
from storefront.customers.models import Event
from storefront.importing.batch import Batch

USUAL_TOPS = 5, 10, 100
RARE = 0.02
IS_RATING = pl.col("event") == Event.Kind.RATING.value


def settle_scale(store: Store, batches: list[Batch], given: tuple[float, float] | None) -> None:
    """Sets the store's scale, unsaved. Ratings outside a given scale are skipped."""
    if given:
        _impose(store, batches, *given)
        return
    values = pl.concat(b.events.select(pl.col("value").filter(IS_RATING))["value"] for b in batches)
    if values.is_between(*store.scale).all():
        return
    low, high = values.sort()[[0, -1]]
    if _stored_range(store) or _has_strays(values):
        raise ValidationError(
            f"The ratings run from {low:g} to {high:g}, and the store's scale is "
            f"{store.rating_min:g} to {store.rating_max:g}. Give the true scale with "
            "--scale MIN MAX: ratings outside it are then skipped and reported."
        )
    tops = (1, *USUAL_TOPS) if low < 1 else USUAL_TOPS
    store.rating_min = min(low, 1)
    store.rating_max = next(top for top in tops if high <= top)
    rated = next(batch for batch in batches if batch.events.select(IS_RATING.any()).item())
    rated.report.notes.append(
        f"The rating scale, {store.rating_min:g} to {store.rating_max:g}, was taken from the data."
    )


def _impose(store: Store, batches: list[Batch], low: float, high: float) -> None:
    store.rating_min, store.rating_max = low, high
    store.clean()
    if (held := _stored_range(store)) and not low <= held[0] <= held[1] <= high:
        raise ValidationError(
            f"The store holds ratings from {held[0]:g} to {held[1]:g}, "
            f"which a scale of {low:g} to {high:g} would not cover."
        )
    outside = IS_RATING & ~pl.col("value").is_between(low, high)
    for batch in batches:
        reason = f"the rating is outside the scale of {low:g} to {high:g}"
        batch.events = batch.report.without(batch.events, outside, reason)


def _stored_range(store: Store) -> tuple[float, float] | None:
    if store.pk is None:
        return None
    ratings = Event.objects.filter(store=store, kind=Event.Kind.RATING)
    found = ratings.aggregate(low=Min("value"), high=Max("value"))
    return None if found["low"] is None else (found["low"], found["high"])


def _has_strays(values: pl.Series) -> bool:
    """A typo such as 55, or a code such as -1, must not stretch the scale."""
    beyond = [(values > top).sum() for top in USUAL_TOPS] + [(values < 0).sum()]
    outlandish = (values.abs() > USUAL_TOPS[-1]).any()
    return outlandish or any(0 < count < RARE * len(values) for count in beyond)
