"""Why a product is suggested, in a shopper's words. A reason never names another customer."""

from recommender.data.events import BASKET, PURCHASE, RATING, VIEW
from recommender.query import Query
from recommender.scores import ReasonType

PLAIN = {
    ReasonType.POPULAR: "Popular with shoppers lately",
    ReasonType.NEW: "From the catalogue, newest first",
    ReasonType.TASTE: "Projected from shoppers whose ratings track yours",
    ReasonType.PEERS: "Chosen by people who shop like you",
    ReasonType.ALSO_CHOSEN: "Chosen along with your picks",
    ReasonType.TOGETHER: "Bought in orders like this one",
    ReasonType.NEXT: "Seen in visits like this one",
    ReasonType.ALIKE: "Like the things you choose",
    ReasonType.AGAIN: "You have bought this before",
    ReasonType.DEMOGRAPHIC: "Popular with shoppers whose profile is like yours",
    ReasonType.SEEN: "You looked at this",
    ReasonType.WELL_RATED: "Rated well by shoppers",
    ReasonType.CATEGORY: "From a category that you choose from",
    ReasonType.FEATURED: "Featured by the store",
    ReasonType.KEYWORDS: "Matches your search",
}
NAMING_A_PRODUCT = {
    ReasonType.ALSO_CHOSEN: "Chosen by people who chose {}",
    ReasonType.TOGETHER: "Bought together with {}",
    ReasonType.NEXT: "Browsed together with {}",
    ReasonType.ALIKE: "Similar to {}",
    ReasonType.CATEGORY: "In the same category as {}",
}
DEEDS = {VIEW: "viewed", BASKET: "put in your basket", PURCHASE: "bought", RATING: "rated"}


class Reasons:
    """`query` is the shopper's, in shelf places. None leaves out how they met a product."""

    def __init__(self, names: list[str], query: Query | None) -> None:
        self.names, self.query = names, query
        self._deeds: dict[int, str] = {}

    def worded(self, reason_type: ReasonType, source_item: int) -> str:
        if source_item < 0 or reason_type not in NAMING_A_PRODUCT:
            return PLAIN[reason_type]
        if source_item not in self._deeds:
            self._deeds[source_item] = _deed(source_item, self.query) if self.query else ""
        return (
            NAMING_A_PRODUCT[reason_type].format(self.names[source_item]) + self._deeds[source_item]
        )


def _deed(product: int, query: Query) -> str:
    if product in query.basket.tolist():
        return ", which is in your basket"
    kind = max(query.history.kind[query.history.product == product].tolist(), default=VIEW)
    return f", which you {DEEDS.get(kind, 'viewed')}"
