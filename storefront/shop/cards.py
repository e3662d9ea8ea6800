"""Fills the templates of product cards with one shopper's ratings and one list's reasons."""

from collections.abc import Iterable
from html import escape

from django.utils.functional import cached_property
from django.utils.safestring import SafeString

from recommender.data.events import DISLIKE
from storefront.campaigns.page_server import Strip
from storefront.serving.pipeline.request import Item
from storefront.shop.fragments import fragment
from storefront.shop.products import ShopProduct
from storefront.shop.stars import STARS, average_stars, stars_of
from storefront.shop.visit import Visit

EAGER_PICTURES = 6


class Cards:
    def __init__(self, visit: Visit) -> None:
        self.visit, self.shop = visit, visit.shop
        self.scale, self.stats = visit.store.scale, visit.shop.stats
        self._drawn = 0

    @cached_property
    def own_stars(self) -> dict[int, int]:
        indices, ratings = self.visit.shopper.history.ratings
        pairs = zip(indices.tolist(), ratings.tolist(), strict=True)
        return {index: max(1, int(stars_of(value, self.scale) + 0.5)) for index, value in pairs}

    @cached_property
    def hidden_fields(self) -> SafeString:
        """What every form that acts and comes back to this page must send."""
        blanks = {
            "token": self.visit.csrf_token,
            "next": escape(self.visit.request.get_full_path()),
            "shopper": escape(self.visit.who.customer_id),
        }
        return fragment("hidden_fields.html", blanks)

    def grid(self, products: Iterable[ShopProduct], anchor: str = "results") -> SafeString:
        cards = [self._card(product) for product in products]
        return self._list(cards, anchor, grid=True) if cards else SafeString()

    def strip(self, strip: Strip, anchor: str, said_above: str) -> SafeString:
        """A card leaves out its reason if that is the one `said_above`."""
        items = {item.product: item for item in strip.items}
        cards = [
            self._card(product, items[product.index], strip.id, said_above)
            for product in self.shop.products.get(items)
        ]
        return self._list(cards, anchor, strip.id)

    def your_rating(self, product: ShopProduct) -> SafeString:
        """The stars and "not for me" of a product's own page."""
        history = self.visit.shopper.history
        blanks = self._form() | {"stars": self._stars(product), "pk": str(product.pk)}
        disliked = product.index in history.product[history.kind == DISLIKE]
        rated = product.index in self.own_stars
        return fragment("your_rating.html", blanks, disliked=disliked, rated=rated)

    def average(self, product: ShopProduct) -> str:
        """In stars, or blank if nobody has rated it."""
        if not self.stats.raters.item(product.index):
            return ""
        return f"{average_stars(self.stats.average.item(product.index), self.scale):.1f}"

    def _form(self) -> dict[str, str]:
        return {"action": self.shop.urls["feedback"], "hidden_fields": self.hidden_fields}

    def _list(
        self, cards: list[str], anchor: str, impression: str = "", grid: bool = False
    ) -> SafeString:
        blanks = {"cards": "".join(cards), "anchor": escape(anchor), "impression": impression}
        return fragment("cards.html", self._form() | blanks, grid=grid)

    def _card(
        self, product: ShopProduct, item: Item | None = None, impression: str = "", said: str = ""
    ) -> str:
        self._drawn += 1
        blanks = {
            "tracking": impression and f"?from={impression}",
            "loading": "lazy" if self._drawn > EAGER_PICTURES else "eager",
            "reason": escape(item.reason) if item and item.reason != said else "",
            "projected": self._projected(item) if item else "",
            "average": self.average(product),
            "stars": self._stars(product) if self.visit.who.personalised else "",
        }
        return fragment("card.html", blanks, product=product, recommended=item is not None)

    def _projected(self, item: Item) -> str:
        """Only for a shopper who has rated something, and not this product."""
        if item.rating is None or not self.own_stars or item.product in self.own_stars:
            return ""
        return f"{stars_of(item.rating, self.scale):.1f}"

    def _stars(self, product: ShopProduct) -> str:
        blanks = {"pk": str(product.pk), "name": escape(product.name)}
        given = self.own_stars.get(product.index)
        return fragment("stars.html", blanks, choices=STARS, given=given)
