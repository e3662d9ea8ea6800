"""Rules, with their before-and-after preview, and the segments that they aim at."""

import sys
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse

from storefront.console.frame import page, store_view
from storefront.console.merchandising.editing import RowForm, bound, edit, placement_titles
from storefront.console.merchandising.filters import FilteredSheet, leaves_nothing
from storefront.console.merchandising.preview import Preview, SceneForm, first_error, preview
from storefront.serving.models.rules import Rule, Segment, today
from storefront.serving.pipeline.placements import placements
from storefront.serving.pipeline.rules import active_rules, compile_rule, with_rules
from storefront.serving.runtime.state import StoreState

ACTIONS = {
    "pin": "Pin: put them first",
    "boost": "Boost: multiply their scores",
    "bury": "Bury: show them only if nothing else is left",
    "block": "Block: never show them",
    "restrict": "Restrict: show nothing else",
}


class RuleForm(FilteredSheet):
    noun, list_url, page_template = "rule", "console:rules", "rule.html"
    layout = {
        "What it does": "name action products categories filters factor enabled",
        "When all of these hold": "placement page_category basket_product basket_category "
        "segment starts_on ends_on",
    }
    action = forms.ChoiceField(choices=ACTIONS.items())
    placement = forms.ChoiceField(required=False)

    class Meta(FilteredSheet.Meta):
        model = Rule
        exclude = ["store"]
        labels = {
            "basket_product": "The basket holds this product",
            "basket_category": "The basket holds something from",
            "factor": "Boost factor",
            "filters": "And whatever passes these filters",
            "enabled": "Switched on",
        }

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        choices = [("", "Any"), *_places(self.state).items()]
        self.fields["placement"] = forms.ChoiceField(
            choices=choices, required=False, label_suffix=""
        )

    def clean(self) -> None:
        super().clean()
        given = self.cleaned_data
        if given.get("products") == [] and given.get("categories") == []:
            self._check_filters_alone(given.get("filters"))
        if given.get("placement") == "advert" and given.get("action") != Rule.Action.BLOCK:
            self.add_error("action", "Adverts follow their schedule: a rule can only block one.")

    def _check_filters_alone(self, lines: str | None) -> None:
        restricts = self.cleaned_data.get("action") == Rule.Action.RESTRICT
        if lines == "":
            message = "Choose the products or categories that it acts on, or give filters."
            self.add_error("products", message)
        elif lines and restricts and leaves_nothing(self.state, lines):
            self.add_error("filters", "No product on offer passes these, so lists would be empty.")


class SegmentForm(RowForm):
    noun, list_url = "segment", "console:rules"
    layout = {"Shoppers of whom all of these hold": "name standing bought_in attribute values"}
    standing = forms.ChoiceField(
        label="Who", choices=[("", "Anyone"), *Segment.Standing.choices], required=False
    )

    class Meta(RowForm.Meta):
        model = Segment
        exclude = ["store"]


@store_view
def rules(request: HttpRequest, state: StoreState) -> HttpResponse:
    found = Rule.objects.filter(store=state.store).prefetch_related("products", "categories")
    scene = SceneForm(request.GET, state)
    return page(
        request,
        state,
        "merchandising/rules.html",
        "preview",
        rules=[(rule, _status(state, rule), _conditions(state, rule)) for rule in found],
        segments=Segment.objects.filter(store=state.store),
        scene=scene,
        preview=preview(state, scene),
    )


@store_view
def rule(request: HttpRequest, state: StoreState, pk: int | None = None) -> HttpResponse:
    form = bound(request, state, RuleForm, pk)
    scene = SceneForm(request.POST, state)
    tried = _draft_preview(state, form, scene) if "preview" in request.POST else None
    return edit(request, state, form, scene=scene, preview=tried)


def _draft_preview(state: StoreState, form: RowForm, scene: SceneForm) -> Preview:
    if not form.is_valid():
        return Preview(first_error(form))
    given = form.cleaned_data
    draft = compile_rule(state, form.instance, given["products"], given["categories"])
    rules = active_rules(state) | {form.instance.pk or sys.maxsize: draft}
    return preview(with_rules(state, rules), scene, draft)


def pause(rule: Rule) -> None:
    Rule.objects.filter(pk=rule.pk).update(enabled=False)


def resume(rule: Rule) -> None:
    Rule.objects.filter(pk=rule.pk).update(enabled=True)


def _places(state: StoreState) -> dict[str, str]:
    return placement_titles(state) | {"advert": "Adverts"}


def _status(state: StoreState, rule: Rule) -> str:
    dated, placement = rule.why_not_on(today(state.store)), placements(state).get(rule.placement)
    if not rule.enabled and dated != "expired":
        return "paused"
    return dated or ("its placement is off" if placement and not placement.enabled else "active")


def _conditions(state: StoreState, rule: Rule) -> list[str]:
    stated = {
        "in {}": _places(state).get(rule.placement),
        "on pages of {}": rule.page_category,
        "the basket holds {}": rule.basket_product,
        "the basket holds something from {}": rule.basket_category,
        "for {}": rule.segment,
        "from {:%d %b %Y}": rule.starts_on,
        "until {:%d %b %Y}": rule.ends_on,
    }
    return [words.format(value) for words, value in stated.items() if value]
