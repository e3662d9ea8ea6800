"""Sorting, filtering and paging a set of products, in memory."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django import forms
from django.http import QueryDict

from recommender.arrays import Ints
from storefront.shop.context import ShopContext
from storefront.shop.search import LONGEST_QUERY
from storefront.shop.stars import rating_of

PER_PAGE = 24
LAST_PAGE = 1_000_000


class PageForm(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=LONGEST_QUERY)
    page = forms.IntegerField(required=False, min_value=1, max_value=LAST_PAGE)


class ListingForm(PageForm):
    sort = forms.ChoiceField(required=False)
    min_price = forms.FloatField(label="Lowest price", required=False, min_value=0)
    max_price = forms.FloatField(label="Highest price", required=False, min_value=0)
    stars = forms.TypedChoiceField(
        label="Rating",
        required=False,
        coerce=int,
        choices=[("", "Any rating"), (4, "4 stars and up"), (3, "3 stars and up")],
    )

    def __init__(self, data: QueryDict, shop: ShopContext, searching: bool = False) -> None:
        super().__init__(data)
        self.shop, self.searching = shop, searching
        self.rated = bool(shop.stats.raters.any())
        orders = {
            "": "Best match" if searching else "Most popular",
            "rating": self.rated and "Best rated",
            "price": shop.priced and "Price, low to high",
            "-price": shop.priced and "Price, high to low",
            "newest": "Newest",
            "name": "Name",
        }
        choices = [(key, label) for key, label in orders.items() if label]
        self.fields["sort"] = forms.ChoiceField(required=False, choices=choices)

    @property
    def narrowed(self) -> bool:
        return any(name != "q" for name in self.changed_data)

    def arrange(self, products: Ints) -> Ints:
        """Filters and sorts. Products without a price come last, and fail a price filter."""
        chosen, price, stats = (
            self.cleaned_data,
            self.shop.state.availability.price,
            self.shop.stats,
        )
        if chosen["min_price"] is not None:
            products = products[price[products] >= np.float32(min(chosen["min_price"], 1e30))]
        if chosen["max_price"] is not None:
            products = products[price[products] <= np.float32(min(chosen["max_price"], 1e30))]
        if chosen["stars"]:
            least = rating_of(chosen["stars"], self.shop.state.store.scale)
            products = products[stats.average[products] >= least]
        return products[np.argsort(self._keys(products), kind="stable")]

    def _keys(self, products: Ints) -> Any:
        shop = self.shop
        match self.cleaned_data["sort"]:
            case "price":
                return shop.state.availability.price[products]
            case "-price":
                return -shop.state.availability.price[products]
            case "rating":
                return -shop.stats.standing[products]
            case "newest":
                return -products
            case "name":
                return shop.name_ranks[products]
        return np.arange(len(products)) if self.searching else -shop.stats.popularity[products]


@dataclass(frozen=True)
class Pager:
    """Unlike Django's paginator, it lets a page past the end be simply empty."""

    query: QueryDict
    total: int
    number: int
    size: int = PER_PAGE

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * self.size, self.number * self.size)

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def links(self) -> list[tuple[int, str]]:
        """(number, URL) for the ends and the neighbours. A gap is (0, "")."""
        near = {1, self.last, *range(self.number - 1, self.number + 2)}
        links, previous = list[tuple[int, str]](), 0
        for number in sorted(n for n in near if 1 <= n <= self.last):
            links += [(0, "")] * (number > previous + 1) + [(number, self.url(number))]
            previous = number
        return links

    @property
    def previous_url(self) -> str:
        return self.url(min(self.number - 1, self.last)) if self.number > 1 else ""

    @property
    def next_url(self) -> str:
        return self.url(self.number + 1) if self.number < self.last else ""

    def url(self, number: int) -> str:
        query = self.query.copy()
        query["page"] = str(number)
        return f"?{query.urlencode()}"
