"""Trading time: days that pass only while the store trades."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats

DAY = 86_400
QUIET_SHARE = 0.1
FREAK_DAYS = 7


@dataclass(frozen=True)
class Clock:
    """Maps epoch seconds to trading days. It stops at the last event that it was made from."""

    seconds: Floats
    days: Floats

    @classmethod
    def of(cls, times: Floats) -> Self:
        """A day with under a tenth of the usual trade passes only in proportion.

        So a few clicks today on a store imported from years ago leave its history recent.
        """
        times = times[np.isfinite(times)]
        if not len(times):
            return cls(np.zeros(1), np.zeros(1))
        dates, counts = np.unique(times // DAY, return_counts=True)
        # The usual day is the median event's, once the busiest few are cut down to the next one.
        by_size = np.sort(counts)
        by_size = np.minimum(by_size, by_size[-1 - min(FREAK_DAYS, len(counts) // 4)])
        usual = by_size[by_size.cumsum().searchsorted(by_size.sum() / 2)]
        starts = np.maximum(dates * DAY, times.min())
        ends = np.minimum((dates + 1) * DAY, times.max())
        lengths = (ends - starts) / DAY * np.minimum(1, counts / (QUIET_SHARE * usual))
        passed = lengths.cumsum()
        return cls(np.c_[starts, ends].ravel(), np.c_[passed - lengths, passed].ravel())

    def day(self, times: Floats) -> Floats:
        """An undated event counts as the oldest."""
        return np.asarray(np.interp(np.fmax(times, self.seconds[0]), self.seconds, self.days))

    def second(self, day: float) -> float:
        return float(np.interp(day, self.days, self.seconds))
