"""The report's two query forms."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

from django import forms
from django.http import QueryDict

from recommender.arrays import Ints, distinct, ints
from storefront.campaigns.models import PromotionList
from storefront.console.engine_names import EngineField, engine_choices
from storefront.console.pickers import (
    CategoriesField,
    CategoryField,
    CustomerField,
    ProductsField,
    StoreForm,
)
from storefront.console.queries.lists import ALL, Marked, shortlists
from storefront.serving.runtime.state import StoreState

MAX_ROWS = 100
MAX_ASSOCIATED = 200


@dataclass(frozen=True)
class Question:
    label: str
    needs: str
    takes: set[str]  # its optional fields

    def reads(self, field: str) -> bool:
        return field == self.needs or field in self.takes | ALWAYS_READ


PROMOTIONS = {"products", "categories", "saved"}
LISTING = {"context", "threshold", "rules"}
QUESTIONS = {
    "promotions": Question(
        "Promotions for the customer", "customer", {*PROMOTIONS, *LISTING, "repeats"}
    ),
    "customers": Question(
        "Customers for the chosen products", "products", {*PROMOTIONS, "threshold", "owners"}
    ),
    "related": Question("Customers with related behaviour", "customer", set()),
    "search": Question("Products for the keywords", "keywords", {*LISTING, "customer", "repeats"}),
    "keyword-customers": Question(
        "Customers for the keywords", "keywords", {"threshold", "owners"}
    ),
    "associated": Question(
        "Products closely associated with the chosen ones", "products", PROMOTIONS | LISTING
    ),
}
ALWAYS_READ = {"query", "engine", "length"}
MISSING = {
    "customer": "This query needs a customer.",
    "products": "This query needs at least one product.",
    "keywords": "This query needs a word or two.",
}


class QueryForm(StoreForm, forms.Form):
    """Always bound: what the address leaves out takes its default."""

    questions: ClassVar[tuple[str, ...]]
    engines: ClassVar[tuple[str, ...]]  # the default is the first of these that is built

    products = ProductsField(required=False)
    saved = forms.ModelChoiceField(
        PromotionList.objects.none(),
        required=False,
        label="Saved list",
        empty_label="None",
        error_messages={"invalid_choice": "This address names a list that no longer exists."},
    )
    customer = CustomerField(required=False)
    context = CategoryField(required=False, label="Category")
    length = forms.IntegerField(min_value=1, max_value=MAX_ROWS, label="List length")
    repeats = forms.BooleanField(required=False, label="Also what they have bought or rated")
    owners = forms.BooleanField(required=False, label="Also customers who have them already")
    engine = EngineField()
    rules = forms.BooleanField(required=False, label="Apply the store's rules, as the shop does")
    query = forms.ChoiceField(widget=forms.RadioSelect)

    def __init__(self, state: StoreState, given: QueryDict) -> None:
        data = given.copy()
        engine = next(filter(state.engines.get, self.engines), "auto")
        for name, value in {"length": "10", "engine": engine, "query": self.questions[0]}.items():
            data.setdefault(name, value)
        super().__init__(data, store=state.store, label_suffix="")
        self.state, self.given = state, data
        fields: dict[str, Any] = self.fields
        fields["saved"].queryset = PromotionList.objects.filter(store=state.store)
        fields["engine"].choices = [
            (name, label + _engine_note(state, name)) for name, label in engine_choices()
        ]
        fields["query"].choices = [(key, QUESTIONS[key].label) for key in self.questions]
        unit, (low, high) = (
            ("Rating", state.store.scale) if state.engines.rated else ("Score", (0, 1))
        )
        fields["threshold"] = forms.FloatField(
            min_value=low, max_value=high, required=False, label=f"{unit} threshold"
        )
        fields["threshold"].widget.attrs["placeholder"] = f"{low:g} to {high:g}"

    def clean(self) -> None:
        """A field that the query does not read is hidden, so a fault in it stops nothing."""
        if (question := QUESTIONS.get(self.cleaned_data.get("query", ""))) is None:
            return
        for name in [name for name in self.errors if not question.reads(name)]:
            del self.errors[name]
            self.cleaned_data[name] = None
        if question.reads("products") and (gone := self.missing_choice()):
            self.add_error("products", gone)
        needed = question.needs
        if not self.errors and not (
            self.chosen if needed == "products" else self.cleaned_data[needed]
        ):
            self.add_error(needed, MISSING[needed])

    def unused(self) -> dict[str, str]:
        """For each field, the queries that do not read it."""
        return {
            name: " ".join(key for key in self.questions if not QUESTIONS[key].reads(name))
            for name in self.fields
        }

    def missing_choice(self) -> str:
        """What the address selects, outside the form's fields, that the store no longer has."""
        return ""

    def has_saved_lists(self) -> bool:
        return PromotionList.objects.filter(store=self.store).exists()

    @cached_property
    def chosen(self) -> list[int] | None:
        """The promotion list. None if nothing was selected."""
        parts, saved = self.whole_lists(), self.cleaned_data["saved"]
        if products := self.cleaned_data["products"]:
            parts.append(ints([product.index for product in products]))
        if saved:
            parts.append(ints(list(saved.products.values_list("index", flat=True))))
        return list(distinct(*parts).tolist()) if parts else None

    def whole_lists(self) -> list[Ints]:
        """The products that each figure selects in its own way."""
        raise NotImplementedError


class Figure2Form(QueryForm):
    questions = "promotions", "customers", "related"
    engines = "horting", "product-peers"

    @cached_property
    def marked(self) -> list[Marked]:
        marked = []
        for each in shortlists(self.state):
            ids = self.given.getlist(each.name)
            chosen = ints(self.state.catalogue.find_ids(ids))
            marked.append(Marked(each, ALL in ids, chosen))
        return marked

    def missing_choice(self) -> str:
        named = {name for name in self.given if name.startswith("list-")}
        if named - {each.shortlist.name for each in self.marked}:
            return "This address names a category that is gone, or has no list here any more."
        ids = {id_ for name in named for id_ in self.given.getlist(name)}
        gone = sorted(ids - {ALL} - self.state.catalogue.by_id.keys())
        return f"This store has no product “{gone[0]}”." if gone else ""

    def lists(self) -> list[tuple[Marked, list[tuple[str, str, bool]]]]:
        return [(each, each.options(self.state)) for each in self.marked]

    def whole_lists(self) -> list[Ints]:
        return [each.products for each in self.marked if each.shortlist.name in self.given]


class Figure3Form(QueryForm):
    questions = "promotions", "search", "customers", "keyword-customers", "associated"
    engines = "product-peers", "content-peers"

    categories = CategoriesField(required=False, label="Whole categories")
    keywords = forms.CharField(required=False, max_length=200)

    def clean(self) -> None:
        super().clean()
        associated = not self.errors and self.cleaned_data["query"] == "associated"
        if associated and len(self.chosen or ()) > MAX_ASSOCIATED:
            self.add_error("products", f"This query takes at most {MAX_ASSOCIATED} products.")

    def whole_lists(self) -> list[Ints]:
        pks = [category.pk for category in self.cleaned_data["categories"] or ()]
        return [self.state.catalogue.in_categories(pks)] if pks else []


def _engine_note(state: StoreState, name: str) -> str:
    if name not in state.engines.builds:
        return ", not built"
    return ", does not suit this store" if state.engines.builds[name].unsuited else ""
