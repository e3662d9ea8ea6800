"""Sorting, filtering and paging a set of products, in memory."""

from html import escape
from typing import Any
from urllib.parse import urlencode

import numpy as np
from django import forms
from django.core.paginator import Page, Paginator
from django.http import QueryDict
from django.utils.safestring import SafeString

from recommender.arrays import Ints
from storefront.search.models import LONGEST_QUERY
from storefront.shop.context import ShopContext
from storefront.shop.fragments import fragment
from storefront.shop.newest import newest_ranks
from storefront.shop.stars import average_stars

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
            averages = average_stars(stats.average[products], self.shop.state.store.scale)
            products = products[averages >= chosen["stars"]]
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
                return newest_ranks(shop.state)[products]
            case "name":
                return shop.name_ranks[products]
        return np.arange(len(products)) if self.searching else -shop.stats.popularity[products]


def paginate(rows: Any, number: int | None, size: int = PER_PAGE) -> Page[Any]:
    """One page of the rows. A page past the end is empty."""
    paginator, number = Paginator(rows, size), number or 1
    return paginator.page(number) if number <= paginator.num_pages else Page([], number, paginator)


def pager(page: Page[Any], query: QueryDict) -> SafeString:
    """The links to the other pages, with the rest of the query kept."""
    others = urlencode({name: value for name, value in query.items() if name != "page"})
    last = page.paginator.num_pages
    near = page.paginator.get_elided_page_range(min(page.number, last), on_each_side=1, on_ends=1)
    return fragment(
        "pager.html",
        {"others": escape(others)},
        numbers=tuple(each if isinstance(each, int) else None for each in near),
        current=page.number,
        previous=min(page.number - 1, last),
        next=page.has_next() and page.number + 1,
    )
