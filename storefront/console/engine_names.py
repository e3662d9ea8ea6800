"""Each engine's plain name and when to use it, for staff who have read neither paper."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from django import forms
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from recommender.registry import ENGINES


class EngineName(NamedTuple):
    title: str
    use: str


NAMES = {
    "auto": EngineName(
        "Automatic", "Start here. It blends several methods, and learns what sells in this store."
    ),
    "horting": EngineName(
        "Rating predictors",
        "For stores with many ratings. It can learn even from people of the opposite taste.",
    ),
    "product-peers": EngineName(
        "Shoppers who buy alike", "For customers who return, and buy what others like them buy."
    ),
    "content-peers": EngineName(
        "Shoppers with like interests",
        "For well-described products that change often, so that few customers share the same one.",
    ),
    "demographic": EngineName(
        "Same customer profile", "For new customers whose age, region or other details you know."
    ),
    "user-knn": EngineName(
        "Closest customers", "For a modest catalogue whose customers have long histories."
    ),
    "item-knn": EngineName(
        "People also chose", "For lists that are easy to explain from the shopper's own products."
    ),
    "rules": EngineName(
        "Basket patterns", "For stores with many orders of several products, such as groceries."
    ),
    "content-profile": EngineName(
        "Matching descriptions", "For new products, or a store with few shoppers so far."
    ),
    "best-sellers": EngineName(
        "Best sellers", "For the same popular products for everyone, or as a test's control."
    ),
    "factors": EngineName(
        "Hidden tastes", "For predicting how many stars someone will give. It needs ratings."
    ),
    "linear": EngineName(
        "Learned product links", "For stores with plenty of orders and a few thousand products."
    ),
    "sequence": EngineName(
        "Viewed next", "For guests, of whom you know only what they looked at in this visit."
    ),
    "buy-again": EngineName("Buy again", "For things that run out, such as ink, coffee or food."),
    "similar": EngineName("Similar products", "For alternatives on a product's page."),
    "bought-together": EngineName(
        "Bought together", "For add-ons on a product's page or in the basket."
    ),
}
# Not an engine: results that none gave, such as pins and new arrivals, carry this name.
CATALOGUE = {
    "catalogue": EngineName("The catalogue", "Pins, recent views and new products."),
    "explore": EngineName("Trying new products", "The share of a list that explores."),
}


def engine_name(engine: str) -> EngineName:
    """An engine without an entry goes by its own name and summary."""
    summary = ENGINES[engine].summary if engine in ENGINES else ""
    return (NAMES | CATALOGUE).get(engine, EngineName(engine, summary))


def engine_title(engine: str) -> str:
    return engine_name(engine).title


def engine_choices(engines: Iterable[str] = ENGINES) -> list[tuple[str, str]]:
    """The public name stays in sight, since the API and the commands use it."""
    return [(engine, f"{engine_title(engine)} ({engine})") for engine in engines]


class EngineSelect(forms.Select):
    """A select with a line under it on when to use the chosen engine. It may hold other choices."""

    def create_option(self, name: str, value: Any, *args: Any, **options: Any) -> dict[str, Any]:
        option = super().create_option(name, value, *args, **options)
        option["attrs"]["data-use"] = engine_name(value).use
        return option

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        select = super().render(name, value, attrs, renderer)
        use = engine_name(value or "").use
        return render_to_string("console/engine_select.html", {"select": select, "use": use})


class EngineField(forms.ChoiceField):
    widget = EngineSelect

    def __init__(self, **options: Any) -> None:
        options.setdefault("choices", engine_choices())
        super().__init__(**options)
