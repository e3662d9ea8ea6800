"""Rules, with their before-and-after preview, and the segments that they aim at."""

from dataclasses import replace
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from storefront.campaigns.steering import PROMOTIONS, on_promotion
from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import PLACEMENT_TITLES, Sheet, bound, edit
from storefront.console.pickers import (
    CategoryField,
    CustomerField,
    ProductField,
    ProductsField,
    StoreForm,
)
from storefront.serving.models.rules import Rule, Segment
from storefront.serving.pipeline.placements import KINDS, placement_ask
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import Item, ListRequest
from storefront.serving.pipeline.rules import RuleEffects, match_rules, ready, trying
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import StoreState

ACTIONS = {
    "pin": "Pin: put them first",
    "boost": "Boost: multiply their scores",
    "bury": "Bury: show them only if nothing else is left",
    "block": "Block: never show them",
    "restrict": "Restrict: show nothing else",
}


class RuleForm(Sheet):
    noun, list_url, page_template = "rule", "console:rules", "rule.html"
    layout = {
        "What it does": "name action products categories factor enabled",
        "When all of these hold": "placement page_category basket_product basket_category "
        "segment starts_on ends_on",
    }
    action = forms.ChoiceField(choices=ACTIONS.items())
    placement = forms.ChoiceField(choices=[("", "Any"), *PLACEMENT_TITLES.items()], required=False)

    class Meta(Sheet.Meta):
        model = Rule
        exclude = ["store"]
        labels = {
            "basket_product": "The basket holds this product",
            "basket_category": "The basket holds something from",
            "factor": "Boost factor",
        }

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if given.get("products") == [] and given.get("categories") == []:
            self.add_error("products", "Choose the products or categories that it acts on.")
        if given.get("placement") == "advert" and given.get("action") != Rule.Action.BLOCK:
            self.add_error("action", "Adverts follow their schedule: a rule can only block one.")


class SegmentForm(Sheet):
    noun, list_url = "segment", "console:rules"
    layout = {"Shoppers of whom all of these hold": "name standing bought_in attribute values"}
    standing = forms.ChoiceField(
        label="Who", choices=[("", "Anyone"), *Segment.Standing.choices], required=False
    )

    class Meta(Sheet.Meta):
        model = Segment
        exclude = ["store"]


class SceneForm(StoreForm, forms.Form):
    """The request to preview."""

    prefix = "scene"
    customer = CustomerField(required=False)
    placement = forms.ChoiceField(
        choices=[(name, PLACEMENT_TITLES[name]) for name in KINDS], required=False
    )
    category = CategoryField(label="Page's category", required=False)
    product = ProductField(label="Page's product", required=False)
    basket = ProductsField(required=False)


@store_view
def rules(request: HttpRequest, state: StoreState) -> HttpResponse:
    found = Rule.objects.filter(store=state.store).prefetch_related("products", "categories")
    scene = SceneForm(request.GET, store=state.store, label_suffix="")
    return page(
        request,
        state,
        "merchandising/rules.html",
        "preview",
        rules=[(rule, _conditions(rule)) for rule in found],
        segments=Segment.objects.filter(store=state.store),
        scene=scene,
        preview=_preview(state, scene),
    )


@store_view
def rule(request: HttpRequest, state: StoreState, pk: int | None = None) -> HttpResponse:
    form = bound(request, state, RuleForm, pk)
    scene = SceneForm(request.POST, store=state.store, label_suffix="")
    preview = _draft_preview(state, form, scene) if "preview" in request.POST else None
    return edit(request, state, form, scene=scene, preview=preview)


def _draft_preview(state: StoreState, form: Sheet, scene: SceneForm) -> dict[str, Any]:
    if not form.is_valid():
        return {"problem": _first_error(form)}
    chosen = ([row.pk for row in form.cleaned_data[name]] for name in ("products", "categories"))
    draft = ready(state, form.instance, *chosen)
    preview = _preview(trying(state, form.instance.pk, draft), scene)
    return preview | {"idle": "asked" in preview and not draft.matches(*preview["asked"])}


def _preview(state: StoreState, scene: SceneForm) -> dict[str, Any]:
    if not scene.is_valid():
        return {"problem": _first_error(scene)}
    given = scene.cleaned_data
    if (ask := _ask(state, given)) is None:
        return {"problem": "This placement is switched off."}
    customer = given["customer"].external_id if given["customer"] else ""
    shopper = load_context(state, customer, basket=[product.pk for product in given["basket"]])
    before = recommend(shopper, replace(ask, rules=False)).items
    after = recommend(shopper, ask).items
    effects = match_rules(shopper, ask)
    return {
        "before": [(item, _removed_by(state, effects, item)) for item in before],
        "after": after,
        "asked": (shopper, ask),
    }


def _ask(state: StoreState, given: dict[str, Any]) -> ListRequest | None:
    name = given["placement"] or "for-you"
    parts: dict[str, Any] = {"shown": False}
    if given["category"]:
        parts["context"] = [given["category"].pk]
    if given["product"]:
        parts["along_with" if name == "bought-together" else "like"] = [given["product"].pk]
    if name == PROMOTIONS:
        parts["among"] = on_promotion(state)
    return placement_ask(state, name, **parts)


def _removed_by(state: StoreState, effects: RuleEffects, item: Item) -> str:
    place = state.shelf.find([item.pk])[0]
    blocks = [effect.rule for effect in effects.block if place in effect.places]
    limits = [effect.rule for effect in effects.restrict if place not in effect.places]
    return next(iter(blocks + limits), "")


def _first_error(form: forms.BaseForm) -> str:
    name, errors = next(iter(form.errors.items()))
    return f"{form[name].label}: {errors[0]}" if name in form.fields else str(errors[0])


def _conditions(rule: Rule) -> list[str]:
    stated = {
        "in {}": PLACEMENT_TITLES.get(rule.placement),
        "on pages of {}": rule.page_category,
        "the basket holds {}": rule.basket_product,
        "the basket holds something from {}": rule.basket_category,
        "for {}": rule.segment,
        "from {:%d %b %Y}": rule.starts_on,
        "until {:%d %b %Y}": rule.ends_on,
    }
    return [words.format(value) for words, value in stated.items() if value]
