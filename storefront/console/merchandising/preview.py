"""Previews a placement as the shop would serve it now: on its page, in the shopper's own visit."""

from dataclasses import dataclass, field, replace
from datetime import timedelta

from django import forms
from django.utils import timezone

from storefront.campaigns import layouts
from storefront.campaigns.page_server import PageServer, Strip
from storefront.console.merchandising.editing import placement_titles
from storefront.console.pickers import (
    CategoryField,
    CustomerField,
    ProductField,
    ProductsField,
    StoreForm,
)
from storefront.customers.models import Basket, Customer
from storefront.serving.models import Impression
from storefront.serving.pipeline.placements import (
    PlacementCall,
    placement_named,
    placements,
    with_cap,
)
from storefront.serving.pipeline.request import Item
from storefront.serving.pipeline.rules import CompiledRule, RuleEffects, match_rules, with_rules
from storefront.serving.pipeline.shopper import ShopperContext, load_context
from storefront.serving.runtime.state import StoreState

VISIT_ENDS_AFTER = timedelta(hours=1)
ON_HOME = "for-you because-you-viewed buy-again recently-viewed promotions new-arrivals".split()
ON_PRODUCT = "for-you similar bought-together recently-viewed".split()


class SceneForm(StoreForm, forms.Form):
    """The shopper and the page to preview."""

    prefix = "scene"
    customer = CustomerField(required=False)
    placement = forms.ChoiceField(required=False)
    category = CategoryField(label="Page's category", required=False)
    product = ProductField(label="Page's product", required=False)
    basket = ProductsField(required=False, help_text="By default, the customer's own.")

    def __init__(self, data: object, state: StoreState) -> None:
        super().__init__(data, store=state.store, label_suffix="")
        choices = placement_titles(state).items()
        self.fields["placement"] = forms.ChoiceField(choices=choices, required=False)


@dataclass(frozen=True)
class Preview:
    problem: str = ""
    before: list[tuple[Item, str]] = field(default_factory=list)  # and the rule that removes each
    after: list[Item] = field(default_factory=list)
    idle: bool = False  # the draft rule's conditions do not hold


def preview(state: StoreState, scene: SceneForm, draft: CompiledRule | None = None) -> Preview:
    """The placement's list without any rule, and with the state's rules."""
    if not scene.is_valid():
        return Preview(first_error(scene))
    name = scene.cleaned_data["placement"] or "for-you"
    if not placement_named(state, name).enabled:
        return Preview("This placement is switched off.")
    shopper = _shopper(state, scene)
    before = _serve(replace(shopper, state=with_rules(state, {})), name, scene)
    after = _serve(shopper, name, scene)
    if before is None or after is None:
        return Preview("This page has no such list: it has nothing to ask about.")
    effects = match_rules(shopper, after.request)
    removed = [(item, _removed_by(effects, item)) for item in before.items]
    return Preview(
        "", removed, after.items, bool(draft and not draft.matches(shopper, after.request))
    )


def first_error(form: forms.BaseForm) -> str:
    name, errors = next(iter(form.errors.items()))
    return f"{form[name].label}: {errors[0]}" if name in form.fields else str(errors[0])


def _shopper(state: StoreState, scene: SceneForm) -> ShopperContext:
    given = scene.cleaned_data
    customer, pks = given["customer"], [product.pk for product in given["basket"]]
    if customer and not pks and (basket := Basket.objects.filter(customer=customer).first()):
        pks = list(basket.quantities)
    return load_context(
        state,
        customer.external_id if customer else "",
        _current_visit(customer) if customer else "preview",
        basket=state.catalogue.find_pks(pks),
        capped_placements=with_cap(state, placements(state)),
        unstored_view=given["product"].index if given["product"] else None,
    )


def _current_visit(customer: Customer) -> str:
    """The visit that they are in, or a new one."""
    since = timezone.now() - VISIT_ENDS_AFTER
    seen = Impression.objects.filter(customer=customer, shown_at__gt=since, visit_id__gt="")
    did = customer.event_set.filter(timestamp__gt=since, visit_id__gt="")
    moments = [*seen.values_list("shown_at", "visit_id"), *did.values_list("timestamp", "visit_id")]
    return max(moments)[1] if moments else "preview"


def _serve(shopper: ShopperContext, name: str, scene: SceneForm) -> Strip | None:
    """Serves the shop's page that holds the placement, or else the placement alone."""
    server, given = PageServer(shopper, preview=True), scene.cleaned_data
    product, category, customer = given["product"], given["category"], given["customer"]
    if product and name in ON_PRODUCT:
        layouts.product(server, product.index)
    elif category and name == "category":
        layouts.category(server, category.pk)
    elif name == "complete-basket":
        layouts.basket(server)
    elif name in ON_HOME and not category:
        interests = customer.interests.all() if customer and customer.personalised else ()
        layouts.home(server, [each.pk for each in interests])
    else:
        products = server.show([product.index] if product else [])
        server.serve(PlacementCall(name, products, [category.pk] if category else []))
    return next((strip for strip in server.strips if strip.placement.name == name), None)


def _removed_by(effects: RuleEffects, item: Item) -> str:
    blocks = [effect.rule for effect in effects.block if item.product in effect.products]
    limits = [effect.rule for effect in effects.restrict if item.product not in effect.products]
    return next(iter(blocks + limits), "")
