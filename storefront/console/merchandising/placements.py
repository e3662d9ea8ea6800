"""Placements, built in and of staff's own, and saved promotion lists."""

from copy import copy
from datetime import date
from typing import Any, NamedTuple

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.text import slugify
from django.views.decorators.http import require_POST

from storefront.campaigns.models import Experiment, PromotionList, RevenuePlan
from storefront.console.engine_names import EngineField, engine_title
from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import RowForm, edit
from storefront.console.merchandising.filters import FilteredSheet, leaves_nothing
from storefront.serving.models import Placement
from storefront.serving.models.rules import Rule, today
from storefront.serving.pipeline.placements import KINDS, MAIL, PROMOTIONS, new_placement
from storefront.serving.pipeline.placements import placements as store_placements
from storefront.serving.runtime.state import StoreState

RESERVED_NAMES = {*KINDS, "advert", "new"}


class About(NamedTuple):
    shows: str
    where: str  # for the built-in placement of this kind
    needs: str = ""  # the attribute that its tag must have


ABOUT = {
    "for-you": About("Picks for this shopper", "Home page, product pages and an empty basket"),
    "because-you-viewed": About("Products like the last one viewed", "Home page"),
    "category": About("The best of a category for this shopper", "Category pages", "category"),
    "similar": About("Alternatives to the page's product", "Product pages", "product"),
    "bought-together": About("What sells with the page's product", "Product pages", "product"),
    "complete-basket": About("What goes with the basket", "The basket"),
    "buy-again": About("What this customer may need again", "Home page"),
    "recently-viewed": About("What this shopper looked at", "Home page, product pages and basket"),
    "new-arrivals": About("The newest products", "Home page, once products are added"),
    "after-checkout": About("What goes with a product just bought", "The receipt", "product"),
    "no-results": About("Varied picks, where nothing else fits", "A search that finds nothing"),
    PROMOTIONS: About("Today's promotion lists, best suited first", "Home page"),
    "api": About("A plain list for this shopper", "API calls that name no placement"),
    MAIL: About("Picks for each recipient", "Target mail"),
}


def tag_for(placement: Placement) -> str:
    """What to paste into a site's page."""
    needs = ABOUT[placement.kind].needs
    attribute = {"product": ' product="PRODUCT_ID"', "category": ' category="CATEGORY"'}
    return f'<ira-strip placement="{placement.name}"{attribute.get(needs, "")}></ira-strip>'


class NewPlacementForm(RowForm):
    noun, list_url = "placement", "console:placements"
    layout = {"A strip for your own site": "title kind name"}
    kind = forms.ChoiceField(
        label="What it shows",
        choices=[(kind, ABOUT[kind].shows) for kind in KINDS if kind != MAIL],
    )
    name = forms.SlugField(
        max_length=50,
        required=False,
        help_text="Your pages call it by this, so it cannot change. By default, from the heading.",
    )

    class Meta(RowForm.Meta):
        model = Placement
        fields = ["title", "kind", "name"]
        labels = {"title": "Heading"}
        help_texts = {"title": "Shoppers see it above the products."}

    def clean(self) -> None:
        given = self.cleaned_data
        if self.errors:
            return
        name = given["name"] = given["name"] or slugify(given["title"])[:50]
        if not name:
            self.add_error("name", "Give it a name of Latin letters, digits and hyphens.")
        elif name in RESERVED_NAMES or self.store.placement_set.filter(name=name).exists():
            self.add_error("name", f"The name “{name}” is taken. Choose another.")
        else:
            self.instance = new_placement(self.store, name, given["kind"])


class PlacementForm(FilteredSheet):
    noun, list_url, page_template = "placement", "console:placements", "placement.html"
    layout = {
        "The list": "title engine length filters threshold per_family enabled",
        "Keeping it fresh": "most_visits rest_hours explore",
    }
    engine = EngineField()

    class Meta(FilteredSheet.Meta):
        model = Placement
        exclude = ["store", "name", "kind"]
        labels = {
            "title": "Heading",
            "length": "Number of products",
            "filters": "Only products that pass these filters",
            "most_visits": "Most visits",
            "enabled": "Switched on",
        }

    def clean_filters(self) -> str:
        lines = super().clean_filters()
        if "filters" in self.changed_data and leaves_nothing(self.state, lines):
            raise ValidationError("No product on offer passes these, so the list would be empty.")
        return lines

    def clean_threshold(self) -> float | None:
        threshold: float | None = self.cleaned_data["threshold"]
        rated = self.state.engines.rated
        what, highest = ("Ratings", self.store.rating_max) if rated else ("Scores", 1)
        if threshold is not None and threshold >= highest:
            raise ValidationError(
                f"{what} in this store end at {highest:g}, so the list would be empty. "
                "Choose a lower threshold."
            )
        return threshold


class PromotionListForm(RowForm):
    noun, list_url = "promotion list", "console:promotions"
    layout = {"The list": "name products", "In the shop": "in_shop starts_on ends_on"}

    class Meta(RowForm.Meta):
        model = PromotionList
        exclude = ["store"]


@store_view
def placements(request: HttpRequest, state: StoreState) -> HttpResponse:
    rows = [_row(state, each) for each in store_placements(state).values()]
    own, built_in = ([row for row in rows if row["own"] == each] for each in (True, False))
    return page(request, state, "merchandising/placements.html", own=own, built_in=built_in)


def _row(state: StoreState, placement: Placement) -> dict[str, Any]:
    about = ABOUT[placement.kind]
    in_shop = placement.kind not in ("api", MAIL)
    return {
        "placement": placement,
        "own": placement.name not in KINDS,
        "shows": about.shows,
        "where": "" if in_shop and not state.store.shop_enabled else about.where,
        "tag": tag_for(placement),
        "engine": engine_title(placement.engine),
        "built": state.engines.get(placement.engine) is not None,
    }


@store_view
def create(request: HttpRequest, state: StoreState) -> HttpResponse:
    form = NewPlacementForm(request.POST if request.method == "POST" else None, store=state.store)
    if not form.is_valid():
        return edit(request, state, form)
    row = form.save()
    messages.success(request, f"Made “{row}”. It is ready as it is, or you can adjust it here.")
    return redirect("console:placement", state.store.slug, row.name)


@store_view
def placement(request: HttpRequest, state: StoreState, name: str) -> HttpResponse:
    if name not in store_placements(state):
        raise Http404
    row = copy(store_placements(state)[name])  # the cached one serves shoppers
    data = request.POST if request.method == "POST" else None
    form = PlacementForm(data, instance=row, store=state.store)
    return edit(request, state, form, lasting=True, row=_row(state, row))


@store_view
@require_POST
def delete(request: HttpRequest, state: StoreState, name: str) -> HttpResponse:
    """What names a placement would otherwise pass to the next one of that name."""
    own = Placement.objects.filter(store=state.store).exclude(name__in=KINDS)
    row = get_object_or_404(own, name=name)
    users = [
        f"“{each}”"
        for model in (Rule, RevenuePlan, Experiment)
        for each in model._default_manager.filter(store=state.store, placement=name)
    ]
    if users:
        messages.error(request, f"“{row}” is still used by {', '.join(users)}.")
    else:
        row.delete()
        messages.success(request, f"Deleted “{row}”.")
    return redirect("console:placements", state.store.slug)


@store_view
def promotions(request: HttpRequest, state: StoreState) -> HttpResponse:
    size = Count("products", filter=Q(products__archived=False))
    lists = PromotionList.objects.filter(store=state.store).annotate(size=size)
    settings, day = store_placements(state).values(), today(state.store)
    has_strip = any(each.kind == PROMOTIONS and each.enabled for each in settings)
    rows = [(each, _promotion_status(each, day, has_strip)) for each in lists.order_by("name")]
    return page(request, state, "merchandising/promotions.html", lists=rows)


def _promotion_status(saved: PromotionList, day: date, has_strip: bool) -> str:
    if not saved.in_shop:
        return "kept for plans and queries"
    return saved.why_not_on(day) or ("showing" if has_strip else "its placement is off")
