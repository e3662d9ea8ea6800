import numpy as np
from django.http import HttpRequest, HttpResponse, QueryDict

from storefront.console.frame import is_htmx, page, store_view
from storefront.console.queries.answers import answer
from storefront.console.queries.forms import Figure2Form, Figure3Form, QueryForm
from storefront.customers.models import Customer
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState


@store_view
def figure2(request: HttpRequest, state: StoreState) -> HttpResponse:
    return _page(request, state, Figure2Form, "queries/figure2.html")


@store_view
def figure3(request: HttpRequest, state: StoreState) -> HttpResponse:
    return _page(request, state, Figure3Form, "queries/figure3.html")


def _page(
    request: HttpRequest, state: StoreState, kind: type[QueryForm], template: str
) -> HttpResponse:
    form = kind(state, request.GET or _example(state))
    result = answer(form) if form.is_valid() else None
    engine = form.cleaned_data.get("engine", "")
    context = {
        "form": form,
        "result": result,
        "engine": engine,
        "build": state.engines.builds.get(engine),
    }
    return page(request, state, "queries/answer.html" if is_htmx(request) else template, **context)


def _example(state: StoreState) -> QueryDict:
    """A first visit shows an answer: for a described shopper, else for a keen one."""
    customers = Customer.objects.filter(store=state.store, personalised=True)
    customer = customers.exclude(persona="").first() if state.store.is_demo else None
    customer = customer or customers.filter(pk=_keen_customer(state)).first()
    given = QueryDict(mutable=True)
    given["customer"] = customer.external_id if customer else ""
    return given


@part(Input.ENGINES)
def _keen_customer(state: StoreState) -> int:
    """The very busiest is often a wholesaler or a robot."""
    if not (snapshot := state.engines.snapshot) or not snapshot.data.n_customers:
        return 0
    data = snapshot.data
    counts = np.diff(data.events.customer.searchsorted(np.arange(data.n_customers + 1)))
    return int(snapshot.keys.customer_pks[np.argsort(counts)[len(counts) * 9 // 10]])
