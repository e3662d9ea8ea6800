"""The products that joined the catalogue lately."""

from datetime import timedelta
from typing import NamedTuple

from django.utils import timezone

from storefront.catalogue.models import VISIBLE, Product
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

NEW_FOR = timedelta(days=30)
OPENING = timedelta(hours=1)  # what a store's first import brings is not news to its shoppers
MAX_NEW = 200


class NewProducts(NamedTuple):
    """Indices, newest first."""

    recent: list[int]
    later: list[int]  # those of them that came after the opening catalogue


@part(Input.CATALOGUE, Input.ENGINES)  # the daily rebuild retires those that have aged
def new_products(state: StoreState) -> NewProducts:
    products = Product.objects.filter(store=state.store, index__lt=len(state.catalogue))
    opened = products.order_by("index").values_list("created_at", flat=True).first()
    latest = products.filter(VISIBLE).order_by("-index").values_list("index", "created_at")
    recent = {at: made for at, made in latest[:MAX_NEW] if made > timezone.now() - NEW_FOR}
    later = [at for at, made in recent.items() if opened and made > opened + OPENING]
    return NewProducts(list(recent), later)
