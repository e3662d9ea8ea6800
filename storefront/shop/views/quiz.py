"""The taste quiz: tick interests, then rate a few well-known products."""

from itertools import chain, zip_longest

from django.http import HttpResponse

from storefront.shop.aisles import Aisle
from storefront.shop.frame import SeeOther, go_back, shop_view
from storefront.shop.interests import aisles_named, interests_of, keep_interests
from storefront.shop.page import Page
from storefront.shop.visit import Visit

MAX_GROUPS = 8
MAX_IN_GROUP = 14
MAX_UNGROUPED = 24
TO_RATE = 12


@shop_view
def interests(visit: Visit) -> HttpResponse:
    sent, urls = visit.request.POST, visit.front.urls
    if "skip" in sent:
        keep_interests(visit, interests_of(visit))
        return go_back(visit)
    if visit.request.method == "POST":
        keep_interests(visit, aisles_named(visit, sent.getlist("interest")))
        return SeeOther(urls["quiz_rate"])
    ticked = interests_of(visit)
    groups = _groups(visit.front.aisles.departments, ticked)
    if not groups:
        return SeeOther(urls["quiz_rate"])
    return Page(visit).render("quiz.html", groups=groups, ticked=ticked)


@shop_view
def ratings(visit: Visit) -> HttpResponse:
    """Each interest takes its turn. The list stays put while they rate."""
    page, front = Page(visit), visit.front
    shelves = [front.aisles.products(aisle) for aisle in interests_of(visit)]
    leaders = [front.stats.best_known(places, TO_RATE).tolist() for places in shelves]
    overall = front.stats.best_known(front.offered, TO_RATE).tolist()
    in_turn = dict.fromkeys(chain(*zip_longest(*leaders), overall))
    places = [place for place in in_turn if place is not None][:TO_RATE]
    grid = page.cards.grid(page.show(places))
    rated = sum(place in page.cards.own_stars for place in places)
    return page.render("quiz_rate.html", grid=grid, rated=rated)


def _groups(departments: list[Aisle], ticked: list[Aisle]) -> list[tuple[str, list[Aisle]]]:
    """Each department's largest categories, once each. What is ticked is always offered."""
    groups, offered = list[tuple[str, list[Aisle]]](), set[Aisle]()
    for department in [d for d in departments if d.children][:MAX_GROUPS]:
        if fresh := [a for a in department.children if a not in offered][:MAX_IN_GROUP]:
            groups.append((department.name, fresh))
            offered.update(fresh)
    flat = [d for d in departments if not d.children][:MAX_UNGROUPED]
    if rest := [aisle for aisle in dict.fromkeys([*flat, *ticked]) if aisle not in offered]:
        groups.append(("More" if groups else "Categories", rest))
    return groups
