"""Answers a valid query form with the same code as the shop."""

from dataclasses import replace

from recommender.scores import ReasonType
from storefront.console.queries.customers import audience, related
from storefront.console.queries.evidence import Result
from storefront.console.queries.forms import QueryForm
from storefront.console.queries.products import products
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import load_context

ASSOCIATION = frozenset(ReasonType) - {ReasonType.POPULAR, ReasonType.NEW, ReasonType.WELL_RATED}


def answer(form: QueryForm) -> Result:
    values = form.cleaned_data
    customer, keywords, chosen = values["customer"], values.get("keywords", ""), form.chosen
    shopper = load_context(form.state, customer.external_id if customer else "")
    common = ListRequest(
        values["engine"],
        values["length"],
        threshold=values["threshold"],
        rules=values["rules"],
        context=[values["context"].pk] if values["context"] else [],
    )
    match values["query"]:
        case "promotions":
            request = replace(common, among=chosen, repeats=values["repeats"])
            result = products(f"Promotions for {customer}", shopper, request)
            return replace(result, persona=customer.persona if customer.simulated else "")
        case "search":
            request = replace(common, keywords=keywords, repeats=values["repeats"])
            return products(f"Products for “{keywords}”", shopper, request)
        case "associated":
            request = replace(common, along_with=chosen or (), only=ASSOCIATION, fill=False)
            return products(f"Associated with {_named(form)}", load_context(form.state), request)
        case "customers":
            return audience(f"Customers for {_named(form)}", form, chosen or [], "")
        case "keyword-customers":
            return audience(f"Customers for “{keywords}”", form, [], keywords)
    return related(f"Customers related to {customer}", shopper, values["engine"], values["length"])


def _named(form: QueryForm) -> str:
    names, chosen = form.state.catalogue.names, form.chosen or []
    if len(chosen) > 2:
        return f"{len(chosen):,} products"
    return " and ".join(names[product] for product in chosen)
