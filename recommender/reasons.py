"""Why a product is suggested, in a shopper's words. A reason never names another customer."""

from recommender.arrays import Mask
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
ACTIONS = {VIEW: "viewed", BASKET: "put in your basket", PURCHASE: "bought", RATING: "rated"}


class Reasons:
    """Words the reasons of one list. Given their `query`, it says what the shopper did."""

    def __init__(self, names: list[str], visible: Mask, query: Query | None) -> None:
        self.names, self.visible, self.query = names, visible, query
        self._actions: dict[int, str] = {}

    def worded(self, product: int, reason_type: ReasonType, source_item: int) -> str:
        """A reason never names a hidden product, such as postage, or the product itself."""
        named = source_item not in (-1, product) and self.visible.item(source_item)
        if not named or reason_type not in NAMING_A_PRODUCT:
            return PLAIN[reason_type]
        if source_item not in self._actions:
            self._actions[source_item] = _action(source_item, self.query) if self.query else ""
        reason = NAMING_A_PRODUCT[reason_type].format(self.names[source_item])
        return reason + self._actions[source_item]


def _action(product: int, query: Query) -> str:
    if product in query.basket.tolist():
        return ", which is in your basket"
    kind = max(query.history.kind[query.history.product == product].tolist(), default=VIEW)
    return f", which you {ACTIONS.get(kind, 'viewed')}"
