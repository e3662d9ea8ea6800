"""The taste quiz: tick interests, then rate a few well-known products."""

from itertools import chain, zip_longest

from django.http import HttpResponse

from storefront.shop.categories import CategoryNode
from storefront.shop.decorators import SeeOther, go_back, shop_view
from storefront.shop.interests import categories_named, interests_of, keep_interests, skip_quiz
from storefront.shop.page import Page
from storefront.shop.visit import Visit

MAX_GROUPS = 8
MAX_IN_GROUP = 14
MAX_UNGROUPED = 24
TO_RATE = 12


@shop_view
def interests(visit: Visit) -> HttpResponse:
    sent, urls = visit.request.POST, visit.shop.urls
    if "skip" in sent:
        skip_quiz(visit)
        return go_back(visit)
    if visit.request.method == "POST":
        keep_interests(visit, categories_named(visit, sent.getlist("interest")))
        return SeeOther(urls["quiz_rate"])
    ticked = interests_of(visit)
    groups = _groups(visit.shop.categories.departments, ticked)
    if not groups:
        return SeeOther(urls["quiz_rate"])
    return Page(visit).render("quiz.html", groups=groups, ticked=ticked)


@shop_view
def ratings(visit: Visit) -> HttpResponse:
    """Offers each interest's best-known products in turn. Only a rejected one leaves the list."""
    page, shop = Page(visit), visit.shop
    groups = [*map(shop.categories.products, interests_of(visit)), shop.offered]
    *leaders, overall = (
        shop.stats.best_known(page.server.suggestible(group), TO_RATE).tolist() for group in groups
    )
    in_turn = dict.fromkeys(chain(*zip_longest(*leaders), overall))
    grid = page.cards.grid(page.show([index for index in in_turn if index is not None][:TO_RATE]))
    rated = len(page.cards.own_stars)
    return page.render("quiz_rate.html", grid=grid, rated=rated)


def _groups(
    departments: list[CategoryNode], ticked: list[CategoryNode]
) -> list[tuple[str, list[CategoryNode]]]:
    """Each department's largest categories, once each. What is ticked is always offered."""
    groups, offered = list[tuple[str, list[CategoryNode]]](), set[CategoryNode]()
    for department in [d for d in departments if d.children][:MAX_GROUPS]:
        if fresh := [a for a in department.children if a not in offered][:MAX_IN_GROUP]:
            groups.append((department.name, fresh))
            offered.update(fresh)
    flat = [d for d in departments if not d.children][:MAX_UNGROUPED]
    if rest := [
        category for category in dict.fromkeys([*flat, *ticked]) if category not in offered
    ]:
        groups.append(("More" if groups else "Categories", rest))
    return groups
