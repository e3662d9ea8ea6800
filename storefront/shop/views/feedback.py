"""The buttons on a card: rate, "not for me", undo, and add to the basket."""

import re
from collections.abc import Callable

from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import HttpResponse

from storefront.customers import baskets
from storefront.customers.models import Event
from storefront.customers.recording import mark_changed
from storefront.shop.decorators import action, go_back
from storefront.shop.page import Page
from storefront.shop.products import ShopProduct
from storefront.shop.stars import STARS, rating_of
from storefront.shop.views.basket import read_quantity
from storefront.shop.views.product import note_click
from storefront.shop.visit import Visit

PRODUCT_AND_STARS = re.compile("([0-9]{1,18})(?::([0-9]))?")


@action
def feedback(visit: Visit) -> HttpResponse:
    """Does what the pressed button's name says, to the product that its value names."""
    request = visit.request
    button = next((name for name in BUTTONS if name in request.POST), "")
    sent = PRODUCT_AND_STARS.fullmatch(request.POST.get(button, ""))
    if not button or not sent or (button == "rate" and int(sent[2] or 0) not in STARS):
        reason = "Name a product and, for a rating, from 1 to 5 stars."
        return Page(visit).render("refused.html", 400, reason=reason)
    try:
        products = [
            product for product in visit.shop.products.by_pk([int(sent[1])]) if product.active
        ]
        if not products:
            raise ValidationError("Sorry, that product is no longer available.")
        if button in ("rate", "dislike") and not visit.who.personalised:
            raise ValidationError("Personalisation is off, so that was not saved.")
        done = BUTTONS[button](visit, products[0], int(sent[2] or 0))
        messages.success(request, done, sent[1] if button == "dislike" else "")  # for its Undo
    except ValidationError as error:
        messages.warning(request, " ".join(error.messages))
    return go_back(visit)


def _rate(visit: Visit, product: ShopProduct, stars: int) -> str:
    visit.record(Event.Kind.RATING, product.pk, value=rating_of(stars, visit.store.scale))
    return f"You gave {stars} star{'s' * (stars > 1)} to {product.name}."


def _dislike(visit: Visit, product: ShopProduct, _: int) -> str:
    visit.record(Event.Kind.DISLIKE, product.pk)
    return f"We won’t suggest {product.name} again."


def _undo_dislike(visit: Visit, product: ShopProduct, _: int) -> str:
    _delete_own(visit, product, Event.Kind.DISLIKE)
    return f"We may suggest {product.name} again."


def _forget(visit: Visit, product: ShopProduct, _: int) -> str:
    _delete_own(visit, product, Event.Kind.DISLIKE, Event.Kind.RATING)
    return f"We have forgotten what you said about {product.name}."


@transaction.atomic
def _delete_own(visit: Visit, product: ShopProduct, *kinds: Event.Kind) -> None:
    owner = visit.who.owner_pk
    own = {"customer": owner} if owner else {"visit_id": visit.id, "visit_id__gt": ""}
    events = Event.objects.filter(store=visit.store, product=product.pk, kind__in=kinds, **own)
    if not events.delete()[0] and visit.who.simulated:
        raise ValidationError("That is part of this simulated shopper’s history, so it stays.")
    mark_changed([owner])


def _add(visit: Visit, product: ShopProduct, _: int) -> str:
    quantity = read_quantity(visit.request.POST.get("quantity", "1"), least=1)
    baskets.add(visit.basket(), product.pk, quantity)
    visit.record(Event.Kind.BASKET, product.pk, quantity=quantity)
    note_click(visit, visit.request.POST.get("from", ""), product)
    return f"{product.name} is in your basket."


BUTTONS: dict[str, Callable[[Visit, ShopProduct, int], str]] = {
    "rate": _rate,
    "dislike": _dislike,
    "undo": _undo_dislike,
    "forget": _forget,
    "add": _add,
}
