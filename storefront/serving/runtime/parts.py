"""Values that are made from a store's state once, and kept until what they depend on changes."""

import threading
from collections.abc import Callable
from enum import StrEnum
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

if TYPE_CHECKING:
    from storefront.serving.runtime.state import StoreState

Value = TypeVar("Value")


class Input(StrEnum):
    """What a part can depend on. Each names an object of the state that a change replaces."""

    SETTINGS = "store"  # with keys, rules, placements and campaigns
    CATALOGUE = "catalogue"
    OFFERED = "availability.offered"
    PRICES = "availability.price"
    ENGINES = "engines"


class Cell:
    """Holds a part's value. Later states share the cell even while the value is being made."""

    def __init__(self, *value: Any) -> None:
        self.value, self.lock = value, threading.Lock()


class Part(Generic[Value]):
    def __init__(self, make: "Callable[[StoreState], Value]", inputs: tuple[Input, ...]) -> None:
        self.make, self.inputs = make, [attrgetter(each) for each in inputs]

    def __call__(self, state: "StoreState") -> Value:
        cell = state.parts.get(self) or state.parts.setdefault(self, Cell())
        if not cell.value:
            with cell.lock:
                cell.value = cell.value or (self.make(state),)
        value: Value = cell.value[0]
        return value

    def outlives(self, old: "StoreState", new: "StoreState") -> bool:
        return all(of(old) is of(new) for of in self.inputs)


def part(*inputs: Input) -> "Callable[[Callable[[StoreState], Value]], Part[Value]]":
    """Caches a function of the state until one of these inputs changes.

    Its value must not keep the state itself, whose other members may be out of date by then.
    """
    return lambda make: Part(make, inputs)
