"""What the engines know of products and of customers, apart from what they did."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, Mask, Sparse, ints, ones_at
from recommender.data.lattice import Lattice
from recommender.data.words import Words

MAX_VALUES = 30
NUMBER_BANDS = 6


@dataclass(frozen=True)
class Catalogue:
    price: Floats  # NaN where unknown
    offered: Mask  # when the data was read; serving checks again at each request
    lattice: Lattice
    words: Words
    ids: list[str]  # the shop's own product codes
    names: list[str]


def product_text(name: str, *details: object) -> str:
    """What a product is indexed by. Its name counts twice, and no compound spans two parts."""
    return " | ".join(map(str, (name, name, *details)))


@dataclass(frozen=True)
class Demographics:
    """Customers' traits, such as "age = 25-34" or "income ≥ 40000", one column each."""

    traits: list[str]
    steps: dict[str, list[float]]  # the thresholds of each numeric attribute
    customer_traits: Sparse  # customers × traits

    @classmethod
    def of(cls, customers: Sequence[Mapping[str, object]]) -> Self:
        """Numbers with many values become thresholds; the rest keep their commonest values."""
        values = defaultdict[str, Counter[str]](Counter)
        for attributes in customers:
            for name, value in _stated(attributes):
                values[name][value] += 1
        steps = {name: bands for name, seen in values.items() if (bands := _bands(seen))}
        traits = [f"{name} ≥ {step:g}" for name, bands in steps.items() for step in bands]
        for name in sorted(values.keys() - steps.keys()):
            common = values[name].most_common(MAX_VALUES)
            traits += sorted(f"{name} = {value}" for value, count in common if count > 1)
        columns = {trait: index for index, trait in enumerate(traits)}
        cells = [
            (customer, columns[trait])
            for customer, attributes in enumerate(customers)
            for trait in _traits(attributes, steps) & columns.keys()
        ]
        shape = len(customers), len(traits)
        return cls(traits, steps, ones_at(cells, shape))

    def encode(self, attributes: Mapping[str, object]) -> Ints:
        held = _traits(attributes, self.steps)
        return ints([index for index, trait in enumerate(self.traits) if trait in held])


def _stated(attributes: Mapping[str, object]) -> list[tuple[str, str]]:
    return [(name, str(value)) for name, value in attributes.items() if value not in ("", None)]


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan


def _bands(seen: Counter[str]) -> list[float]:
    numbers = np.array([_number(value) for value in seen])
    if len(seen) <= NUMBER_BANDS or not np.isfinite(numbers).all():
        return []
    shares = np.arange(1, NUMBER_BANDS) / NUMBER_BANDS
    steps = np.quantile(numbers.repeat(list(seen.values())), shares, method="higher")
    return sorted({float(f"{step:g}") for step in steps})


def _traits(attributes: Mapping[str, object], steps: dict[str, list[float]]) -> set[str]:
    held = set[str]()
    for name, value in _stated(attributes):
        held.add(f"{name} = {value}")
        held.update(f"{name} ≥ {step:g}" for step in steps.get(name, ()) if _number(value) >= step)
    return held
