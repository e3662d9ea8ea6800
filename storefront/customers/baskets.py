"""Changing baskets. Each change locks the row, so two tabs never undo each other."""

from django.core.exceptions import ValidationError
from django.db import transaction

from storefront.catalogue.models import OFFERED, Product
from storefront.customers.models import Basket

MAX_OF_ONE = 99
MAX_LINES = 100


def locked(basket_pk: int) -> Basket:
    if basket := Basket.objects.select_for_update().filter(pk=basket_pk).first():
        return basket
    raise ValidationError("Your basket changed in another tab. This is what it holds now.")


@transaction.atomic
def add(basket_pk: int, product_pk: int, quantity: int) -> None:
    basket = locked(basket_pk)
    quantities = basket.quantities
    if product_pk not in quantities and len(quantities) >= MAX_LINES:
        raise ValidationError(f"A basket holds at most {MAX_LINES} different products.")
    _put(basket, product_pk, quantities.get(product_pk, 0) + quantity)


@transaction.atomic
def change(basket_pk: int, product_pk: int, quantity: int) -> None:
    """A quantity of 0 removes the line."""
    basket = locked(basket_pk)
    if product_pk not in basket.quantities:
        raise ValidationError("That product had already left your basket. This is what it holds.")
    _put(basket, product_pk, quantity)


@transaction.atomic
def merge(guest_basket_pk: int, own_basket_pk: int) -> bool:
    """Moves a guest's lines to a customer's basket. Says whether both held something."""
    own = locked(own_basket_pk)
    guest = Basket.objects.filter(pk=guest_basket_pk).first()
    if guest is None:  # a double click on "Sign in" has merged it already
        return False
    brought, kept = guest.quantities, own.quantities
    own.fill(kept | {pk: max(quantity, kept.get(pk, 0)) for pk, quantity in brought.items()})
    guest.delete()
    return bool(brought and kept)


def check_available(product: Product | None, quantity: int) -> None:
    """`product` is None if it is not on offer."""
    if product is None:
        raise ValidationError("Sorry, that product is no longer available.")
    if product.stock is not None and quantity > product.stock:
        raise ValidationError(f"Sorry, we have only {product.stock} of {product.name} left.")
    if quantity > MAX_OF_ONE:
        raise ValidationError(f"You can order at most {MAX_OF_ONE} of one product.")


def _put(basket: Basket, product_pk: int, quantity: int) -> None:
    if quantity:
        on_offer = Product.objects.filter(OFFERED, store=basket.store_id, pk=product_pk)
        check_available(on_offer.first(), quantity)
    basket.fill(basket.quantities | {product_pk: quantity})
