"""The shop always shows five stars, whatever scale the store keeps its ratings on."""

from typing import Any

from recommender.data.events import Scale

STARS = range(1, 6)


def rating_of(stars: int, scale: Scale) -> float:
    one, five = _ends(scale)
    return min(one + (stars - 1) * (five - one) / 4, five)


def stars_of(rating: float, scale: Scale) -> float:
    one, five = _ends(scale)
    return 1 + 4 * (rating - one) / (five - one)


def average_stars(average: Any, scale: Scale) -> Any:
    """One average rating, or an array of them, in stars to the tenth that a card shows."""
    return (stars_of(average, scale) * 10 + 0.5) // 1 / 10


def _ends(scale: Scale) -> Scale:
    """The ratings of one star and of five: 1 and 5 from 0.5 to 5, and 2 and 10 from 0 to 10."""
    low, high = scale
    return high / 5 if 0 <= low <= high / 5 else low, high
