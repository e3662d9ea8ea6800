"""What only demo stores offer: shopping as a simulated shopper, and switching the engine."""

from django.contrib import messages
from django.http import Http404, HttpResponse

from recommender.arrays import ints
from storefront.customers.models import Customer, Event
from storefront.shop.decorators import SeeOther, action, go_back, shop_view
from storefront.shop.page import Page
from storefront.shop.products import ShopProduct
from storefront.shop.visit import Visit

MAX_PERSONAS = 24
PURCHASES_SHOWN = 4


@shop_view
def shop_as(visit: Visit) -> HttpResponse:
    simulated = Customer.objects.filter(
        store=visit.store, store__is_demo=True, simulated=True, user=None
    )
    if visit.request.method != "POST":
        if not visit.store.is_demo:
            raise Http404
        personas = simulated.exclude(persona="").order_by("pk")[:MAX_PERSONAS]
        return Page(visit).render("shop_as.html", personas=[_described(visit, p) for p in personas])
    wanted = visit.request.POST.get("customer", "")
    customer = simulated.filter(external_id=wanted).first() if wanted.isprintable() else None
    if customer is None:
        reason = "You can shop only as one of a demo store’s simulated shoppers."
        return Page(visit).render("refused.html", 403, reason=reason)
    visit.sign_in(customer)
    return SeeOther(visit.shop.urls["home"])


@action
def switch_engine(visit: Visit) -> HttpResponse:
    """Makes the personal lists ask this engine. A blank name returns to the store's choice."""
    name = visit.request.POST.get("engine", "")
    if name and name not in visit.shop.engines:
        reason = "That engine cannot be chosen in this store."
        return Page(visit).render("refused.html", 400, reason=reason)
    visit.remember("engine", name)
    messages.success(visit.request, f"Now asking {name or 'the store’s own choice of engines'}.")
    return go_back(visit)


def _described(visit: Visit, persona: Customer) -> tuple[Customer, list[ShopProduct]]:
    bought = persona.event_set.filter(kind=Event.Kind.PURCHASE).order_by("-timestamp")
    pks = bought.values_list("product", flat=True)[: 5 * PURCHASES_SHOWN]
    indices = ints(visit.state.catalogue.find_pks(dict.fromkeys(pks)))
    return persona, Page(visit).decorate(indices, PURCHASES_SHOWN)
