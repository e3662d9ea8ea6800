"""The kinds of event, from the lightest to the most decisive."""

from typing import Final

VIEW: Final = 0
BASKET: Final = 1
PURCHASE: Final = 2
RATING: Final = 3
DISLIKE: Final = 4
