"""Placements with their rotation, and saved promotion lists."""

from copy import copy

from django import forms
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse

from recommender.registry import ENGINES
from storefront.campaigns.models import PromotionList
from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import Sheet, edit
from storefront.serving.models import Placement
from storefront.serving.models.rules import today
from storefront.serving.pipeline.placements import placements as store_placements
from storefront.serving.runtime.state import StoreState


class PlacementForm(Sheet):
    noun, list_url = "placement", "console:placements"
    layout = {
        "The list": "title engine length threshold per_family enabled",
        "Rotation": "most_visits rest_hours explore",
    }
    engine = forms.ChoiceField(choices=[(name, name) for name in ENGINES])

    class Meta(Sheet.Meta):
        model = Placement
        exclude = ["store", "name", "kind"]


class PromotionListForm(Sheet):
    noun, list_url = "promotion list", "console:promotions"
    layout = {"The list": "name products", "In the shop": "in_shop starts_on ends_on"}

    class Meta(Sheet.Meta):
        model = PromotionList
        exclude = ["store"]


@store_view
def placements(request: HttpRequest, state: StoreState) -> HttpResponse:
    settings = store_placements(state).values()
    rows = [(each, state.engines.get(each.engine) is not None) for each in settings]
    return page(request, state, "merchandising/placements.html", placements=rows)


@store_view
def placement(request: HttpRequest, state: StoreState, name: str) -> HttpResponse:
    if name not in store_placements(state):
        raise Http404
    row = copy(store_placements(state)[name])  # the cached one serves shoppers
    data = request.POST if request.method == "POST" else None
    return edit(request, state, PlacementForm(data, instance=row, store=state.store), lasting=True)


@store_view
def promotions(request: HttpRequest, state: StoreState) -> HttpResponse:
    lists = PromotionList.objects.filter(store=state.store).annotate(size=Count("products"))
    day = today(state.store)
    rows = [(each, each.in_shop and each.runs_on(day)) for each in lists.order_by("name")]
    return page(request, state, "merchandising/promotions.html", lists=rows)
