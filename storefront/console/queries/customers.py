"""The queries that list customers: for products, for keywords, and like another customer."""

import numpy as np
from django.db.models import Count

from recommender.arrays import Ints, ints
from recommender.engines.horting.engine import MAX_AUDIENCE_PRODUCTS, Horting
from recommender.query import Query
from storefront.console.engine_names import engine_title
from storefront.console.queries.evidence import Evidence, Result, name_paths
from storefront.console.queries.forms import QueryForm
from storefront.customers.models import Event
from storefront.customers.models.activity import NOT_RETURNED
from storefront.serving.pipeline import reverse
from storefront.serving.pipeline.shopper import ShopperContext
from storefront.serving.runtime.engines import LoadedEngine
from storefront.serving.runtime.state import StoreState

FEW = 5
UNBUILT = "The store's recommendations are not built yet."
IMPERSONAL = "Best sellers are the same for everyone, so they pick no customers."


def audience(title: str, form: QueryForm, products: list[int], keywords: str) -> Result:
    """Lists the customers that products suit, without their owners unless asked.

    An owner has any of a few products, or all of a range, whose other buyers are good prospects.
    """
    state, values, result = form.state, form.cleaned_data, Result(title)
    targets = reverse.matching_products(state, products, keywords=keywords)
    owned, enough = _owned(state, targets), 1 if len(targets) <= FEW else len(targets)
    owners = set() if values["owners"] else {pk for pk in owned if owned[pk] >= enough}
    length = values["length"]
    found = reverse.audience(state, products, keywords, values["engine"], length + len(owners))
    matches = prospects = [match for match in found if match.customer.pk not in owners][:length]
    if matches and (threshold := values["threshold"]) is not None:
        if matches[0].is_rating == state.engines.rated:
            matches = [match for match in matches if match.score >= threshold]
        else:
            gives = "projected ratings" if matches[0].is_rating else "scores from 0 to 1"
            engine = engine_title(matches[0].engine)
            result.notes.append(f"The threshold is not applied: “{engine}” gives {gives}.")
    if not matches:
        result.why_empty = _why_empty(form, targets, found, prospects)
        return result
    if owners:
        which = "it" if len(targets) == 1 else "any of them" if enough == 1 else "all of them"
        result.order.append(f"Left out: {len(owners):,} who already bought or rated {which}.")
    for match in matches:
        count = owned.get(match.customer.pk, 0)
        has = "it" if len(targets) == 1 else f"{count:,} of the {len(targets):,}"
        result.customers.append((match, Evidence(owned=f"has {has}" if count else "")))
    loaded = state.engines.get(matches[0].engine)
    if loaded and isinstance(loaded.engine, Horting):
        _explain(result, state, loaded, loaded.snapshot.known(ints(targets)))
        if values["owners"]:
            result.notes.append("This engine projects no rating for a product that they have.")
    return result


def _owned(state: StoreState, products: list[int]) -> dict[int, int]:
    """How many of the products each customer has bought, rated or turned down, by primary key."""
    events = Event.objects.filter(
        NOT_RETURNED,
        store=state.store,
        product__in=state.catalogue.pks[products].tolist(),
        kind__gte=Event.Kind.PURCHASE,
    )
    counts = dict(events.values_list("customer").annotate(Count("product", distinct=True)))
    return {customer: count for customer, count in counts.items() if customer}


def _why_empty(
    form: QueryForm, targets: list[int], found: list[reverse.Match], prospects: list[reverse.Match]
) -> str:
    values, snapshot = form.cleaned_data, form.state.engines.snapshot
    if prospects:
        best = prospects[0].score
        return f"Nobody reaches the threshold of {values['threshold']:g}. The best is {best:.2f}."
    if found:
        return "Everyone whom it suits has already bought or rated it."
    if not targets:
        return f"No product matches “{values['keywords']}”."
    if snapshot is None:
        return UNBUILT
    if not len(snapshot.known(ints(targets))):
        return "These products are newer than the last rebuild. Rebuild the store under Jobs."
    if values["engine"] == "best-sellers":
        return IMPERSONAL
    return "No known customer's history points to these products."


def _explain(result: Result, state: StoreState, loaded: LoadedEngine, products: Ints) -> None:
    """A customer's figure is a mean over products. The paths shown are those of their best."""
    engine, snapshot, names = loaded.engine, loaded.snapshot, state.catalogue.names
    assert isinstance(engine, Horting)
    if len(products) > MAX_AUDIENCE_PRODUCTS:
        result.notes.append(f"The {MAX_AUDIENCE_PRODUCTS} most rated stand for these products.")
    products = engine.most_rated(products)
    for match, evidence in result.customers:
        query = Query.of_customer(snapshot.data, snapshot.customer(match.customer.pk))
        unmet = np.setdiff1d(products, query.excluded)
        ratings = engine.predict(query, unmet)
        best, terms = int(unmet[np.nanargmax(ratings)]), ratings[np.isfinite(ratings)]
        evidence.add_paths(engine, engine.explain(query, best))
        if len(products) > 1:
            evidence.text = f"Best for them: {names[best]}, at {terms.max():.2f}"
        if len(terms) > 1:
            added = " + ".join(f"{term:.4f}" for term in np.sort(terms)[::-1])
            evidence.working[:0] = [
                f"The mean of the {len(terms)} products that are new to them and can be projected: "
                f"({added}) ÷ {len(terms)} = {match.score:.2f}.",
                f"The first of them is {names[best]}.",
            ]
    name_paths(snapshot, (evidence for _, evidence in result.customers))


def related(title: str, shopper: ShopperContext, engine: str, length: int) -> Result:
    result = Result(title)
    for match in reverse.related_customers(shopper, engine, length):
        evidence, loaded = Evidence(), shopper.state.engines.get(match.engine)
        if loaded and isinstance(loaded.engine, Horting):
            other = loaded.snapshot.customer(match.customer.pk)
            evidence.arc = loaded.engine.arc(shopper.query(loaded.snapshot), other)
        result.customers.append((match, evidence))
    return result if result.customers else Result(title, why_empty=_why_unrelated(shopper, engine))


def _why_unrelated(shopper: ShopperContext, engine: str) -> str:
    if not shopper.personalised:
        return "This customer turned personalisation off, so the engines know nothing of them."
    if shopper.state.engines.snapshot is None:
        return UNBUILT
    if not len(shopper.history):
        return "This customer has not bought, rated or viewed anything yet."
    if engine == "best-sellers":
        return IMPERSONAL
    return "No other customer has enough products in common with this one."
