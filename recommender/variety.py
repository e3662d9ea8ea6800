"""Keeps a list varied: never one name twice, and only so many products of one family."""

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from recommender.arrays import NO_INTS, Ints, ints
from recommender.data.catalogue import Catalogue
from recommender.data.words import words_in

PRICE_BAND = 0.4  # in natural logarithms
MIN_FAMILY = 3


@dataclass(frozen=True)
class Variety:
    """Numbers for each product's name and family. A product beyond the arrays is like no other."""

    name: Ints
    family: Ints

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        return cls(name_numbers(catalogue.names), _families(catalogue))

    def keep(self, products: Ints, count: int, per_family: int = 0, taken: Ints = NO_INTS) -> Ints:
        """The positions of the first `count` products that may be shown, of these, best first.

        `taken` are in the list already, and count against the limits. `per_family` 0 is no limit.
        """
        names, members, kept = set[int](), dict[int, int](), list[int]()
        for at, product in enumerate(np.concatenate([taken, products]), -len(taken)):
            if len(kept) >= count:
                break
            known = product < len(self.name)
            name = self.name.item(product) if known else int(product)
            family = self.family.item(product) if known else int(product)
            if at >= 0:
                if name in names or 0 < per_family <= members.get(family, 0):
                    continue
                kept.append(at)
            names.add(name)
            members[family] = members.get(family, 0) + 1
        return ints(kept)


def name_numbers(names: list[str]) -> Ints:
    """One number for names that differ only in case and spacing. Each blank has its own."""
    return _numbered(" ".join(name.casefold().split()) or at for at, name in enumerate(names))


def _families(catalogue: Catalogue) -> Ints:
    """A family shares two adjacent words of a name, such as "jumbo bag".

    A product joins the pair that most products near its price share, and few at other prices.
    That tells a kind of product from a pattern or a brand, which comes at all prices.
    """
    bands = np.round(np.log(np.fmax(catalogue.price, 0.01)) / PRICE_BAND).tolist()
    pairs = {
        name: list(
            pairwise(
                word for word in words_in(name, catalogue.words.language) if not word.isdigit()
            )
        )
        for name in set(catalogue.names)
    }
    priced = list(zip(catalogue.names, bands, strict=True))
    in_band = Counter((pair, band) for name, band in priced for pair in pairs[name])
    overall = Counter(pair for name in catalogue.names for pair in pairs[name])

    def family(name: str, band: float) -> Hashable:
        shared = [pair for pair in pairs[name] if overall[pair] >= MIN_FAMILY]
        return max(shared, key=lambda pair: in_band[pair, band] ** 2 / overall[pair], default=None)

    return _numbered(family(*each) or at for at, each in enumerate(priced))


def _numbered(keys: Iterable[Hashable]) -> Ints:
    """For each key, the position at which it first comes."""
    first = dict[Hashable, int]()
    return ints([first.setdefault(key, at) for at, key in enumerate(keys)])
