"""One page being put together: its strips, with no product twice, in the store's layout."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from html import escape
from typing import Any

from django.contrib.messages import get_messages
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.functional import cached_property
from django.utils.safestring import SafeString

from recommender.arrays import Ints
from storefront.campaigns.adverts import Advert
from storefront.campaigns.page_server import PageServer, Strip
from storefront.serving.pipeline.impressions import log_impression
from storefront.serving.pipeline.placements import PlacementCall
from storefront.serving.pipeline.request import Item
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.shop.cards import Cards
from storefront.shop.categories import last_name
from storefront.shop.debug_panel import DebugPanel
from storefront.shop.fragments import fragment
from storefront.shop.products import ShopProduct
from storefront.shop.visit import Visit

MAX_NAMED = 3


class Page:
    """Renders the lists that its `PageServer` chooses."""

    def __init__(self, visit: Visit) -> None:
        self.visit, self.state, self.shop = visit, visit.state, visit.shop
        self.cards, self.debug_panel = Cards(visit), DebugPanel(visit, [])
        self._anchors = Counter[str]()

    @cached_property
    def server(self) -> PageServer:
        visit = self.visit
        server = PageServer(visit.shopper, preview=visit.is_crawler, engine=visit.engine)
        return replace(server, log=_log_for_the_visit_alone) if visit.who.simulated else server

    def show(self, products: Iterable[int]) -> list[ShopProduct]:
        """Notes products outside strips. Returns those that the page lacked."""
        return self.shop.products.get(self.server.show(map(int, products)))

    def decorate(self, products: Ints, count: int) -> list[ShopProduct]:
        """Shows the first of these that the page lacks, and that may be suggested."""
        allowed = self.server.suggestible(products)[: count + len(self.server.shown)].tolist()
        return self.show([each for each in allowed if each not in self.server.shown][:count])

    def best_known(self, products: Ints, count: int) -> list[ShopProduct]:
        allowed = self.server.suggestible(products)
        return self.decorate(
            self.shop.stats.best_known(allowed, count + len(self.server.shown)), count
        )

    def placement(self, call: PlacementCall, subject: str = "", more: str = "") -> SafeString:
        return self.strip(self.server.serve(call), subject, more=more)

    def strip(
        self, strip: Strip | None, subject: str = "", note: str = "", more: str = ""
    ) -> SafeString:
        """A strip's markup, or nothing. `subject` completes its title; `more` is a URL."""
        if strip is None or not strip.items:
            return SafeString()
        name = strip.placement.name
        if strip.placement.kind == "because-you-viewed":
            subject = self.state.catalogue.names[strip.request.like[0]]
        title = _title(strip.placement.title, subject)
        self._anchors[name] += 1
        anchor = f"{name}-{self._anchors[name]}" if self._anchors[name] > 1 else name
        self.debug_panel.lists.append((title, strip.recommendations))
        reason = _shared_reason(strip.items)
        blanks = {
            "anchor": escape(anchor),
            "title": escape(title),
            "reason": escape(reason),
            "note": escape(context_note(strip.recommendations.context, not subject) or note),
            "more": escape(more),
            "cards": self.cards.strip(strip, anchor, said_above=reason),
        }
        return fragment("strip.html", blanks)

    def advert(self, advert: Advert | None) -> dict[str, Any] | None:
        if advert is None:
            return None
        products = self.shop.products.get([] if advert.product is None else [advert.product])
        picture = advert.image_url or "".join(product.picture for product in products)
        parts = "sponsor", "headline", "text", "url"
        return {part: getattr(advert, part) for part in parts} | {"picture": picture}

    def render(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        visit = self.visit
        shared = {
            "visit": visit,
            "store": visit.store,
            "who": visit.who,
            "urls": self.shop.urls,
            "shop": self.shop,
            "csrf_token": visit.csrf_token,
            "hidden_fields": self.cards.hidden_fields,
            "messages": get_messages(visit.request),
        }
        if visit.store.is_demo and self.debug_panel.lists:
            shared["debug_panel"] = self.debug_panel.render(self.cards.hidden_fields)
        return HttpResponse(render_to_string(f"shop/{template}", shared | context), status=status)


def _log_for_the_visit_alone(shopper: ShopperContext, *shown: Any) -> str:
    """Visitors share a simulated shopper, so what one saw must not count against the next."""
    return log_impression(replace(shopper, customer_pk=None), *shown)


def _shared_reason(items: list[Item]) -> str:
    """The reason that all of several items have, if there is one."""
    reasons = {item.reason for item in items}
    return reasons.pop() if len(reasons) == 1 < len(items) else ""


def context_note(levels: list[list[str]], announce: bool) -> str:
    """Says where a list came from, and whether it had to climb the lattice."""
    if not levels or not levels[0]:
        return ""
    start = _named(levels[0])
    if len(levels) > 1:
        return f"We ran out of picks in {start}, so we looked further, in {_named(levels[-1])}."
    return f"Following your interest in {start}." if announce else ""


def _named(paths: list[str]) -> str:
    names = list(dict.fromkeys(map(last_name, paths)))
    if len(names) > MAX_NAMED:
        names[MAX_NAMED - 1 :] = ["more"]
    *first, last = names or ["the whole store"]
    return f"{', '.join(first)} and {last}" if first else last


def _title(title: str, subject: str) -> str:
    """With a subject, “Top picks in this category” becomes “Top picks in Jazz”."""
    return f"{title.removesuffix(' this category')} {subject}" if subject else title
