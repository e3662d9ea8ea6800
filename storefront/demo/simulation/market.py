"""The products as simulated shoppers see them."""

import csv
import math
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from random import Random

from storefront.demo.script import Script

YEAR = timedelta(days=365)
BUSY_HOURS = [2, 1, 1, 1, 1, 1, 2, 3, 4, 5, 6, 6, 7, 7, 6, 6, 6, 7, 8, 10, 10, 9, 6, 4]
BUSY_WEEKDAYS = [0.8, 0.75, 0.75, 0.8, 0.85, 0.95, 1]


@dataclass(frozen=True, eq=False)
class Ware:
    id: str
    category: str  # the first that the fixture names
    fame: float  # from 0 to 1: a fixture lists each category's best-known products first
    merit: float  # in stars, about 0
    series: str
    fits: tuple[str, ...]  # the series that it is made for; none if it suits any

    def within(self, path: str) -> bool:
        return f"{self.category} > ".startswith(f"{path} > ")


class Market:
    def __init__(self, script: Script, products: Path, end: datetime, rng: Random) -> None:
        self.script, self.end, self.rng = script, end, rng
        self.shelves: dict[str, list[Ware]] = defaultdict(list)
        with products.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                self._stock(row)
        self.wares = [ware for shelf in self.shelves.values() for ware in shelf]

    def _stock(self, row: dict[str, str]) -> None:
        category = row["categories"].split("|")[0]
        shelf = self.shelves[category]
        fame = (1 + len(shelf)) ** -0.55
        merit = self.rng.gauss(0.5 * fame - 0.2, 0.25)
        fits = tuple(filter(None, row.get("fits", "").split(", ")))
        shelf.append(Ware(row["product_id"], category, fame, merit, row.get("series", ""), fits))

    def moment(self) -> datetime:
        """A time in the year. Trade grows, and is best in the evening and at the weekend."""
        while True:
            when = self.end - YEAR * self.rng.random()
            busy = BUSY_HOURS[when.hour] / max(BUSY_HOURS) * BUSY_WEEKDAYS[when.weekday()]
            if self.rng.random() < busy * (0.5 + 0.5 * self._progress(when)):
                return when

    def season(self, category: str, when: datetime) -> float:
        best = self.script.seasons.get(category)
        return 1 if best is None else 1 + 0.7 * math.cos((when.month - best) * math.tau / 12)

    def appeal(self, ware: Ware, when: datetime) -> float:
        if ware.id in self.script.trends.rising:
            return 0.1 + 1.6 * self._progress(when) ** 3
        if ware.id in self.script.trends.fading:
            return 1.3 - 1.2 * self._progress(when)
        return ware.fame

    def companions(self, ware: Ware, eagerness: float) -> list[Ware]:
        """What one buyer of this product goes on to want."""
        wanted = []
        for bought, chances in self.script.follows.items():
            for category, chance in chances.items() if ware.within(bought) else ():
                if category != ware.category and self.rng.random() < chance * eagerness:
                    wanted += self._fitting(self.shelves[category], ware.series)
        return wanted

    def _fitting(self, shelf: list[Ware], series: str) -> list[Ware]:
        """One product that is made for the series, or else one that suits any, if there is one."""
        made_for = [ware for ware in shelf if series in ware.fits]
        choices = made_for or [ware for ware in shelf if not ware.fits]
        return self.rng.choices(choices, [ware.fame**2 for ware in choices]) if choices else []

    def _progress(self, when: datetime) -> float:
        return 1 - (self.end - when) / YEAR
