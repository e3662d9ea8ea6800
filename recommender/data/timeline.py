"""Puts a log of events in trading time."""

from dataclasses import replace

import numpy as np

from recommender.arrays import Floats, floats
from recommender.data.clock import Clock
from recommender.data.events import RATING, Events, Scale


def in_trading_time(log: Events, scale: Scale) -> tuple[Events, Clock]:
    """Orders and bounds a log whose `age` column still holds epoch seconds, or NaN for no date.

    Events of one moment keep their order. Those of product -1, and ratings without a value, go.
    """
    usable = np.flatnonzero((log.product >= 0) & ((log.kind != RATING) | np.isfinite(log.value)))
    rows = usable[np.argsort(np.nan_to_num(log.age[usable], nan=-np.inf), kind="stable")]
    events = log[rows].tidy()  # before the clock is made, which a crawler's views must not set
    clock = Clock.of(events.age)
    return replace(events, value=events.value.clip(*scale), age=ages(clock, events.age)), clock


def ages(clock: Clock, times: Floats) -> Floats:
    """Epoch seconds as trading days before the clock's last event."""
    return floats(clock.days[-1] - clock.day(times))
