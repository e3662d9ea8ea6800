"""Product cards and the strips that hold them.

This is the only markup written in Python: a page has dozens of cards, and the template engine
would spend longer on them than the rest of the request takes. Whatever comes from the catalogue
or the request goes through `escape`.
"""

from collections.abc import Iterable
from html import escape

from django.utils.functional import cached_property
from django.utils.safestring import SafeString, mark_safe

from recommender.data.events import DISLIKE
from storefront.campaigns.page_server import Strip
from storefront.serving.pipeline.request import Item
from storefront.shop.products import ShopProduct
from storefront.shop.stars import STARS, stars_of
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
    def disliked(self) -> set[int]:
        history = self.visit.shopper.history
        return set(history.product[history.kind == DISLIKE].tolist())

    @cached_property
    def hidden_fields(self) -> SafeString:
        """What every form that acts and comes back to this page must send."""
        fields = {
            "csrfmiddlewaretoken": self.visit.csrf_token,
            "next": self.visit.request.get_full_path(),
            "shopper": self.visit.who.customer_id,
        }
        return mark_safe("".join(_hidden(name, value) for name, value in fields.items()))

    def grid(self, products: Iterable[ShopProduct], anchor: str = "results") -> SafeString:
        cards = "".join([self._card(product) for product in products])
        return self._form(f'<ul class="cards grid">{cards}</ul>', anchor) if cards else SafeString()

    def strip(self, strip: Strip, anchor: str) -> SafeString:
        items = {item.product: item for item in strip.items}
        products = self.shop.products.get(items)
        cards = "".join(
            [self._card(product, items[product.index], strip.id) for product in products]
        )
        return self._form(f'{_hidden("from", strip.id)}<ul class="cards">{cards}</ul>', anchor)

    def feedback(self, product: ShopProduct) -> SafeString:
        """The stars and "not for me" of a product's own page."""
        name = escape(product.name)
        refusal = f'<button class="link" name="dislike" value="{product.pk}">Not for me</button>'
        if product.index in self.disliked or product.index in self.own_stars:
            said = "“not for me”" if product.index in self.disliked else "my rating"
            refusal = (
                f'<button class="link" name="forget" value="{product.pk}">Undo {said}</button>'
            )
        return self._form(
            f'<div class="feedback">{self._stars(product, name)}{refusal}</div>', "main"
        )

    def average(self, product: ShopProduct) -> str:
        """In stars, or blank if nobody has rated it."""
        if not self.stats.raters[product.index]:
            return ""
        return f"{stars_of(float(self.stats.average[product.index]), self.scale):.1f}"

    def _form(self, body: str, anchor: str) -> SafeString:
        action = self.shop.urls["feedback"]
        return mark_safe(
            f'<form method="post" action="{action}" data-in-place>'
            f"{self.hidden_fields}{_hidden('anchor', anchor)}{body}</form>"
        )

    def _card(self, product: ShopProduct, item: Item | None = None, shown: str = "") -> str:
        name, self._drawn = escape(product.name), self._drawn + 1
        loading = "lazy" if self._drawn > EAGER_PICTURES else "eager"
        marks = why = refusal = feedback = ""
        if item:
            marks = f' data-recommended="{escape(product.id)}"'
            why = f'<p class="why" title="{escape(item.reason)}">{escape(item.reason)}</p>'
            refusal = (
                f'<button class="refuse" name="dislike" value="{product.pk}" title="Not for me" '
                f'aria-label="Not for me: {name}"><span>Not for me</span></button>'
            )
        if self.visit.who.personalised:
            feedback = f'<div class="feedback">{self._stars(product, name)}{refusal}</div>'
        link = f"{product.url}?from={shown}" if shown else product.url
        return (
            f'<li class="card"{marks}><a href="{link}"><span class="tile">'
            f'<img src="{escape(product.picture)}" data-placeholder="{product.placeholder}" alt="" '
            f'width="400" height="400" loading="{loading}"></span>'
            f'<span class="name">{name}</span></a><p class="byline">{escape(product.byline)}</p>'
            f'<p class="facts"><b>{escape(product.price)}</b>{self._score(product, item)}</p>'
            f'{why}{feedback}<button class="add" id="add-{product.pk}" name="add" '
            f'value="{product.pk}" '
            f'title="Add to basket" aria-label="Add {name} to basket"></button></li>'
        )

    def _score(self, product: ShopProduct, item: Item | None) -> str:
        """A projection needs some ratings of the shopper's own; otherwise the plain average."""
        if (
            item
            and item.rating is not None
            and self.own_stars
            and product.index not in self.own_stars
        ):
            stars = stars_of(item.rating, self.scale)
            return f'<span class="projected" title="Projected rating">★ {stars:.1f} for you</span>'
        average = self.average(product)
        return average and f'<span class="average" title="Average rating">★ {average}</span>'

    def _stars(self, product: ShopProduct, name: str) -> str:
        given = self.own_stars.get(product.index)
        buttons = [
            f'<button id="rate-{product.pk}-{stars}" name="rate" value="{product.pk}:{stars}" '
            f'aria-label="{stars} of 5 stars" '
            f'aria-pressed="{"true" if stars == given else "false"}"></button>'
            for stars in STARS
        ]
        return (
            f'<span class="stars" role="group" aria-label="Rate {name}">{"".join(buttons)}</span>'
        )


def _hidden(name: str, value: str) -> str:
    return f'<input type="hidden" name="{name}" value="{escape(value)}">'
