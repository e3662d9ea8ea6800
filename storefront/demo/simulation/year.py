"""One shopper's year of visits, orders and ratings."""

from bisect import insort
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import accumulate
from typing import Literal, NamedTuple

from storefront.demo.simulation.market import Market, Ware
from storefront.demo.simulation.people import Person, draw

SAME_ORDER = 0.72  # the chance that a companion is bought at once, not some days later
ABANDONED = 0.12  # the chance that a visit without an order leaves something in the basket
SECOND_MACHINE = 0.1  # scales the chance of buying a machine of a kind that they own
LOYAL = 0.7  # the chance of coming back for the next refill
LONGEST_VISIT = timedelta(hours=1)

Deed = Literal["view", "basket", "purchase", "rating"]


class Act(NamedTuple):
    deed: Deed
    product: str
    when: datetime
    stars: int | None = None


@dataclass
class Visit:
    start: datetime
    errand: list[Ware] = field(default_factory=list)  # what they came to buy; else they browse
    acts: list[Act] = field(default_factory=list)

    def did(self, deed: Deed) -> list[Act]:
        return [act for act in self.acts if act.deed == deed]


class Year:
    def __init__(self, person: Person, market: Market) -> None:
        self.person, self.market = person, market
        self.rng, self.habits = market.rng, market.script.habits
        self.owned: list[Ware] = []
        self.rated: set[Ware] = set()
        self.to_review: list[Ware] = []
        count = max(2, round(self.habits.visits * person.keenness))
        self.ratings_a_visit = self.habits.ratings * person.keenness / count
        self.ahead = [Visit(when) for when in sorted(market.moment() for _ in range(count))]
        self.famous = list(accumulate(ware.fame**4 for ware in market.wares))
        self.wants = self._wants()

    def live(self) -> list[Visit]:
        visits = []
        while self.ahead and self.ahead[0].start < self.market.end - LONGEST_VISIT:
            visit = self.ahead.pop(0)
            self._rate(visit)
            self._buy(visit, visit.errand or self._browse(visit))
            visits.append(visit)
        return visits

    def _wants(self) -> dict[str, float]:
        """The categories that they shop in. A contrary rater's are those their taste scorns."""
        if self.person.rater != "contrary":
            return self.person.likes
        scorned = self.person.taste.dislikes
        shelves = self.market.shelves.items()
        found = {path: len(shelf) for path, shelf in shelves if any(map(shelf[0].within, scorned))}
        return {path: size / sum(found.values()) for path, size in found.items()}

    def _browse(self, visit: Visit) -> list[Ware]:
        """Compares a few products of one kind, and returns what to buy, if anything."""
        category = self._want(visit.start).category
        if self.person.persona and not self.owned:
            category = next(iter(self.wants))  # what their description leads with
        looks = [self._pick(category, visit.start) for _ in range(self.rng.randint(1, 4))]
        seen = [ware for ware in dict.fromkeys(looks) if ware not in self.owned]
        for ware in seen:
            self._do(visit, "view", ware)
        if seen and self.rng.random() < self._chance_of_buying(seen[-1]):
            return list(dict.fromkeys([seen[-1], *self._extras(category, visit.start)]))
        if seen and self.rng.random() < ABANDONED:
            self._do(visit, "basket", seen[-1])
        return []

    def _extras(self, category: str, when: datetime) -> Iterator[Ware]:
        while (chance := self.rng.random()) < self.habits.adding:
            matches = chance < self.habits.adding * self.habits.matching
            ware = self._pick(category, when) if matches else self._want(when)
            if not ware.series and ware not in self.owned and self._chance_of_buying(ware):
                yield ware

    def _chance_of_buying(self, ware: Ware) -> float:
        if self.person.opinion(ware) < 2.5 or not self._has_use_for(ware):
            return 0
        if ware.series and any(mine.category == ware.category for mine in self.owned):
            return self.habits.buying * SECOND_MACHINE
        return 1 if self.person.persona and not self.owned else self.habits.buying

    def _has_use_for(self, ware: Ware) -> bool:
        return not ware.fits or any(mine.series in ware.fits for mine in self.owned)

    def _buy(self, visit: Visit, wanted: list[Ware]) -> None:
        basket, later = list(wanted), list[Ware]()
        for ware in basket:  # it grows, since a companion may have companions of its own
            if not any(act.product == ware.id for act in visit.acts) and ware not in self.owned:
                self._do(visit, "view", ware)
            self._do(visit, "basket", ware)
            for companion in self.market.companions(ware, 1.2 if self.person.persona else 1):
                if companion not in (*basket, *later, *self.owned):
                    (basket if self.rng.random() < SAME_ORDER else later).append(companion)
        paid_at = self._next_moment(visit)
        visit.acts += [Act("purchase", ware.id, paid_at) for ware in basket]
        self.owned += basket + later
        self.to_review += [ware for ware in basket if self.rng.random() < self.habits.reviewing]
        self._come_back(visit, later, self.rng.uniform(2, 16))
        for ware in basket:
            days = self.market.script.refill_days.get(ware.category)
            if days and (self.person.persona or self.rng.random() < LOYAL):
                self._come_back(visit, [ware], days * self.rng.uniform(0.8, 1.2))

    def _come_back(self, visit: Visit, errand: list[Ware], days: float) -> None:
        if errand:
            start = visit.start + timedelta(days=round(days), minutes=self.rng.uniform(-90, 90))
            insort(self.ahead, Visit(start, errand), key=lambda planned: planned.start)

    def _rate(self, visit: Visit) -> None:
        """Rates recent purchases, and titles that they know from elsewhere."""
        wares, self.to_review = self.to_review, []
        for _ in range(round(1.2 * self.ratings_a_visit)):
            known = self.rng.choice([self.person.likes, self.wants])
            wares.append(self._notice(known, self.habits.wandering, visit.start))
        for ware in wares:
            if ware not in self.rated:
                self.rated.add(ware)
                self._do(visit, "rating", ware, self.person.rating(ware, self.rng))

    def _want(self, when: datetime) -> Ware:
        """Something to look at or buy. A persona keeps to their description."""
        return self._notice(self.wants, 0 if self.person.persona else self.habits.wandering, when)

    def _notice(self, likes: dict[str, float], wandering: float, when: datetime) -> Ware:
        if self.rng.random() < wandering:
            return self.rng.choices(self.market.wares, cum_weights=self.famous)[0]
        in_season = {path: share * self.market.season(path, when) for path, share in likes.items()}
        return self._pick(draw(in_season, self.rng), when)

    def _pick(self, category: str, when: datetime) -> Ware:
        shelf = self.market.shelves[category]
        return self.rng.choices(shelf, [self.market.appeal(ware, when) for ware in shelf])[0]

    def _do(self, visit: Visit, deed: Deed, ware: Ware, stars: int | None = None) -> None:
        visit.acts.append(Act(deed, ware.id, self._next_moment(visit), stars))

    def _next_moment(self, visit: Visit) -> datetime:
        last = visit.acts[-1].when if visit.acts else visit.start
        return min(last + timedelta(seconds=self.rng.uniform(10, 80)), self.market.end)
