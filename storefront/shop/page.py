"""One page being put together: its strips, with no product twice, inside the store's frame."""

from collections.abc import Iterable
from typing import Any

from django.contrib.messages import get_messages
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString

from recommender.arrays import Ints
from recommender.data.events import VIEW
from storefront.campaigns.adverts import advert_for
from storefront.campaigns.steering import steered
from storefront.serving.pipeline.placements import KINDS, placement_ask, placement_settings
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.shop.aisles import last_name
from storefront.shop.cards import Cards
from storefront.shop.scenes import Scenes, Strip
from storefront.shop.visit import Visit
from storefront.shop.wares import Ware

STRIP = (
    '<section class="strip" id="{0}" aria-labelledby="{0}-title" tabindex="-1"><header>'
    '<h2 id="{0}-title">{1}</h2><p>{2}</p>{3}</header>{4}</section>'
)
MAX_NAMED = 3
MAX_RECENT = 48


class Page:
    """Whatever is placed first gets its pick of the products."""

    def __init__(self, visit: Visit) -> None:
        self.visit, self.state, self.front = visit, visit.state, visit.front
        self.cards = Cards(visit)
        self.shown = list[int]()
        self.strips = list[Strip]()
        self.scenes = Scenes(visit, self.strips)

    def place(self, wares: Iterable[Ware]) -> list[Ware]:
        """Takes note of products outside strips. Returns those that the page lacked."""
        fresh = [ware for ware in wares if ware.pk not in self.shown]
        self.shown += [ware.pk for ware in fresh]
        return fresh

    def best_known(self, places: Ints, count: int) -> list[Ware]:
        """Places the best known of these products that the page lacks."""
        shelf = self.state.shelf
        pks = shelf.pks[self.front.stats.best_known(places, count + len(self.shown))].tolist()
        return self.place(self.front.wares.get([pk for pk in pks if pk not in self.shown][:count]))

    def placement(
        self, name: str, subject: str = "", note: str = "", more: str = "", **parts: Any
    ) -> SafeString:
        """A placement's markup, or nothing. `subject` completes its title; `more` is a URL."""
        ask = self._ask(name, parts)
        answer = ask and recommend(self.visit.shopper, ask)
        if not ask or not answer or not answer.items:
            return SafeString()
        title = _title(placement_settings(self.state, name).title, subject)
        earlier = sum(strip.placement == name for strip in self.strips)
        anchor = f"{name}-{earlier + 1}" if earlier else name
        self.shown += [item.pk for item in answer.items]
        self.strips.append(Strip(title, name, answer))
        note = context_note(answer.context, announce=not subject) or note
        link = more and format_html('<a href="{}">See all</a>', more)
        return format_html(STRIP, anchor, title, note, link, self.cards.strip(answer, anchor))

    def recently_viewed(self) -> SafeString:
        viewed = self.latest_views()
        return self.placement("recently-viewed", among=viewed) if viewed else SafeString()

    def latest_views(self) -> list[int]:
        """Products that the page lacks, last viewed first."""
        history, disliked = self.visit.shopper.history, self.cards.disliked
        places = history.product[history.kind == VIEW][::-1][:MAX_RECENT].tolist()
        pks = self.state.shelf.pks[[place for place in places if place not in disliked]].tolist()
        return [pk for pk in dict.fromkeys(pks) if pk not in self.shown]

    def advert(self, slot: str, category: int | None = None) -> dict[str, Any] | None:
        """Ask before filling the strips, so that they leave the advertised product out."""
        advert = advert_for(self.visit.shopper, slot, category=category)
        if advert is None:
            return None
        wares = self.front.wares.get([advert.product.pk] if advert.product else [])
        if self.place(wares) != wares:
            return None
        picture = advert.image_url or "".join(ware.picture for ware in wares)
        parts = "sponsor", "headline", "text", "url"
        return {part: getattr(advert, part) for part in parts} | {"picture": picture}

    def render(self, template: str, status: int = 200, **context: Any) -> HttpResponse:
        visit = self.visit
        frame = {
            "visit": visit,
            "store": visit.store,
            "who": visit.who,
            "urls": self.front.urls,
            "front": self.front,
            "csrf_token": visit.csrf_token,
            "hidden_fields": self.cards.hidden_fields,
            "messages": get_messages(visit.request),
            "page": self,
        }
        return HttpResponse(render_to_string(f"shop/{template}", frame | context), status=status)

    def _ask(self, name: str, parts: dict[str, Any]) -> ListRequest | None:
        if self.visit.engine and KINDS[name].engine == "auto":
            parts["engine"] = self.visit.engine
        ask = placement_ask(self.state, name, exclude=tuple(self.shown), **parts)
        return ask and steered(self.visit.shopper, ask)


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
