"""The shop always shows five stars, whatever scale the store keeps its ratings on."""

from recommender.data.events import Scale

STARS = range(1, 6)


def rating_of(stars: int, scale: Scale) -> float:
    one, five = _ends(scale)
    return min(one + (stars - 1) * (five - one) / 4, five)


def stars_of(rating: float, scale: Scale) -> float:
    one, five = _ends(scale)
    return 1 + 4 * (rating - one) / (five - one)


def _ends(scale: Scale) -> Scale:
    """One star is 1 on a scale of 0.5 to 5, and 2 on a scale of 0 to 10."""
    low, high = scale
    return high / 5 if 0 <= low <= high / 5 else low, high
