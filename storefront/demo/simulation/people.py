"""Who the simulated shoppers are, and what they think of a product."""

from dataclasses import dataclass
from random import Random
from typing import TypeVar

from storefront.demo.script import Rater, Script, Taste
from storefront.demo.simulation.market import Ware

SECOND_TASTE = 0.2  # its share of a shopper's attention
TYPICAL = 0.8  # the chance that a trait is one that is typical of the taste
STATED = 0.85  # the chance that a shopper tells the shop a trait
CONSENTING = 0.6
LENIENCY = {"even": 0, "generous": 0.8, "harsh": -1, "contrary": 0}

Key = TypeVar("Key")


@dataclass(frozen=True)
class Person:
    number: int
    taste: Taste
    likes: dict[str, float]  # category path: share of attention
    rater: Rater
    keenness: float  # how much they do, about 1
    demographics: dict[str, str]
    consents: bool
    name: str  # a persona's; blank for the rest
    persona: str

    def opinion(self, ware: Ware) -> float:
        """In stars, before the rater's leniency. A contrary rater's is the reverse."""
        if ware.category in self.taste.likes:
            leaning = 1.5 if self.likes[ware.category] > 0.15 else 0.8
        elif ware.category in self.likes:
            leaning = 0.7
        else:
            leaning = -1.2 if any(map(ware.within, self.taste.dislikes)) else -0.1
        stars = 3.1 + leaning + ware.merit
        return 6 - stars if self.rater == "contrary" else stars

    def rating(self, ware: Ware, rng: Random) -> int:
        stars = rng.gauss(self.opinion(ware) + LENIENCY[self.rater], 0.35)
        return min(5, max(1, round(stars)))


def draw(weights: dict[Key, float], rng: Random) -> Key:
    return rng.choices(list(weights), list(weights.values()))[0]


def population(script: Script, size: int, rng: Random) -> list[Person]:
    """The personas come first. Each has one taste alone, so that their description is true."""
    shares = {name: taste.share for name, taste in script.tastes.items()}
    traits = _trait_values(script)
    people = []
    for number in range(size):
        persona = script.personas[number] if number < len(script.personas) else None
        taste = script.tastes[persona.taste if persona else draw(shares, rng)]
        second = taste if persona else script.tastes[draw(shares, rng)]
        person = Person(
            number=number + 1,
            taste=taste,
            likes=_attention(taste, second),
            rater=persona.rater if persona else draw(script.raters, rng),
            keenness=1.1 if persona else min(3, rng.lognormvariate(-0.06, 0.35)),
            demographics=_typical(taste) if persona else _demographics(taste, traits, rng),
            consents=rng.random() < CONSENTING,
            name=persona.name if persona else "",
            persona=persona.text if persona else "",
        )
        people.append(person)
    return people


def _attention(first: Taste, second: Taste) -> dict[str, float]:
    likes: dict[str, float] = {}
    for taste, share in (first, 1 - SECOND_TASTE), (second, SECOND_TASTE):
        for category, weight in taste.likes.items():
            likes[category] = likes.get(category, 0) + share * weight / sum(taste.likes.values())
    return likes


def _trait_values(script: Script) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for taste in script.tastes.values():
        for trait, typical in taste.traits.items():
            values[trait] = sorted({*values.get(trait, ()), *typical})
    return values


def _typical(taste: Taste) -> dict[str, str]:
    return {trait: values[0] for trait, values in taste.traits.items()}


def _demographics(taste: Taste, traits: dict[str, list[str]], rng: Random) -> dict[str, str]:
    return {
        trait: rng.choice(taste.traits.get(trait, values) if rng.random() < TYPICAL else values)
        for trait, values in traits.items()
        if rng.random() < STATED
    }
