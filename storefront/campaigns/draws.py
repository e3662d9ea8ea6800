"""Repeatable random numbers: the same shopper draws the same number in every process."""

import hashlib
from collections.abc import Iterable
from typing import TypeVar

Choice = TypeVar("Choice")


def digest(*parts: object) -> str:
    return hashlib.blake2b("|".join(map(str, parts)).encode(), digest_size=12).hexdigest()


def draw(*parts: object) -> float:
    """A number from 0 up to 1, evenly spread, that depends on the parts alone."""
    return int(digest(*parts)[:12], 16) / 16**12


def in_proportion(shares: Iterable[tuple[Choice, float]], drawn: float) -> list[Choice]:
    """Systematic sampling: each choice comes with the chance of its share, and never twice."""
    chosen = []
    for choice, share in shares:
        drawn -= share
        if drawn < 0:
            chosen.append(choice)
            drawn += 1
    return chosen
