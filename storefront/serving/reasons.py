"""Why a product is suggested, in a shopper's words. A reason never names another customer."""

from recommender.data.events import BASKET, PURCHASE, RATING, VIEW
from recommender.query import Query
from recommender.scores import Basis

PLAIN = {
    Basis.POPULAR: "Popular with shoppers lately",
    Basis.NEW: "From the catalogue, newest first",
    Basis.TASTE: "Projected from shoppers whose ratings track yours",
    Basis.PEERS: "Chosen by people who shop like you",
    Basis.ALSO_CHOSEN: "Chosen along with your picks",
    Basis.TOGETHER: "Bought in orders like this one",
    Basis.NEXT: "Seen in visits like this one",
    Basis.ALIKE: "Like the things you choose",
    Basis.AGAIN: "You have bought this before",
    Basis.DEMOGRAPHIC: "Popular with shoppers whose profile is like yours",
    Basis.SEEN: "You looked at this",
    Basis.WELL_RATED: "Rated well by shoppers",
    Basis.CATEGORY: "From a category that you choose from",
    Basis.FEATURED: "Featured by the store",
    Basis.KEYWORDS: "Matches your search",
}
NAMING_A_PRODUCT = {
    Basis.ALSO_CHOSEN: "Chosen by people who chose {}",
    Basis.TOGETHER: "Bought together with {}",
    Basis.NEXT: "Browsed together with {}",
    Basis.ALIKE: "Similar to {}",
    Basis.CATEGORY: "In the same category as {}",
}
DEEDS = {VIEW: "viewed", BASKET: "put in your basket", PURCHASE: "bought", RATING: "rated"}


class Reasons:
    """`query` is the shopper's, in shelf places. None leaves out how they met a product."""

    def __init__(self, names: list[str], query: Query | None) -> None:
        self.names, self.query = names, query
        self._deeds: dict[int, str] = {}

    def worded(self, basis: Basis, because: int) -> str:
        if because < 0 or basis not in NAMING_A_PRODUCT:
            return PLAIN[basis]
        if because not in self._deeds:
            self._deeds[because] = _deed(because, self.query) if self.query else ""
        return NAMING_A_PRODUCT[basis].format(self.names[because]) + self._deeds[because]


def _deed(product: int, query: Query) -> str:
    if product in query.basket.tolist():
        return ", which is in your basket"
    kind = max(query.history.kind[query.history.product == product].tolist(), default=VIEW)
    return f", which you {DEEDS.get(kind, 'viewed')}"
