"""Draws a store's overview."""

from django.http import HttpRequest, HttpResponse

from storefront.catalogue.money import money
from storefront.console.frame import page, store_view
from storefront.console.navigation import SECTIONS
from storefront.console.overview.checks import Level, findings
from storefront.console.overview.figures import DAYS, Overview
from storefront.serving.runtime.state import StoreState

HEALTH = {
    Level.PROBLEM: ("Something needs fixing", "bad"),
    Level.SETUP: ("Not ready yet", ""),
    Level.WARNING: ("Working, but worth a look", "warn"),
    Level.TIP: ("All is well", "good"),
}


@store_view
def overview(request: HttpRequest, state: StoreState) -> HttpResponse:
    figures = Overview.of(state)
    found = findings(figures)
    health, tone = HEALTH[found[0].level if found else Level.TIP]
    links = (link for section in SECTIONS.values() for link in section)
    return page(
        request,
        state,
        "overview/overview.html",
        health=health,
        tone=tone,
        findings=found,
        forbidden={link.url_name for link in links if not request.user.has_perms(link.permissions)},
        offered=int(state.availability.offered.sum()),
        days=DAYS,
        revenue=money(round(figures.sales.revenue, 2), state.store.currency),
        **{name: getattr(figures, name) for name in ("activity", "test", "sales", "built_at")},
    )
