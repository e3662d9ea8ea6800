from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from typing import Any

from django.db import models
from django.db.models import Q

from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models.products import Product, money_field
from storefront.catalogue.models.tracking import Tracked

MAX_STOCK = 2**31 - 1
# The one rule for "this variant can be bought", if its product is offered.
BUYABLE = Q(active=True) & (Q(stock__isnull=True) | Q(stock__gt=0))


class Variant(Tracked):
    """One form in which a product is sold, such as a size. Engines see only products.

    A product has none, or one without options, if it is sold in one form only.
    """

    owner = "product"

    product = models.ForeignKey(Product, models.CASCADE, related_name="variants")
    external_id = models.CharField(
        "variant id", max_length=LONGEST_ID, blank=True, help_text="Its id on the platform."
    )
    sku = models.CharField("SKU", max_length=LONGEST_ID, blank=True)
    options = models.JSONField(default=dict, blank=True, help_text='Such as {"Size": "M"}.')
    price = money_field(null=True, blank=True, help_text="Outside a sale.")
    sale_price = money_field(null=True, blank=True)
    sale_starts = models.DateTimeField(null=True, blank=True)
    sale_ends = models.DateTimeField(null=True, blank=True)
    cost = money_field(null=True, blank=True)
    stock = models.IntegerField(null=True, blank=True, help_text="Blank if it never runs out.")
    counted = models.BooleanField(default=True, help_text="Untick if it sells without stock.")
    active = models.BooleanField(default=True)
    version = models.DateTimeField(null=True, editable=False)  # when its source last changed it

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return " / ".join(map(str, self.options.values())) or self.sku or self.external_id

    def price_at(self, moment: datetime) -> Decimal | None:
        """The sale price from the sale's start until just before its end, else the usual one."""
        started = self.sale_starts is None or self.sale_starts <= moment
        ended = self.sale_ends is not None and self.sale_ends <= moment
        on_sale = self.sale_price is not None and started and not ended
        price: Decimal | None = self.sale_price if on_sale else self.price
        return price


def summary_of(variants: Sequence[Variant], now: datetime) -> dict[str, Any]:
    """A product's fields as its variants give them: the lowest price, and the stock of them all."""
    on_offer = [variant for variant in variants if variant.active]
    stocks = [variant.stock for variant in on_offer if variant.stock is not None]
    left = min(sum(stock for stock in stocks if stock > 0), MAX_STOCK)
    sales = [variant for variant in on_offer if variant.sale_price is not None]
    turns = [turn for each in sales for turn in (each.sale_starts, each.sale_ends) if turn]
    summary = {
        "stock": (left or max(stocks, default=0)) if len(stocks) == len(on_offer) else None,
        "reprice_at": min((turn for turn in turns if turn > now), default=None),
    }
    priced = [variant for variant in on_offer or variants if variant.price_at(now) is not None]
    if not priced:
        return summary | {"price": None}
    cheapest = min(priced, key=lambda variant: variant.price_at(now) or 0)
    return summary | {"price": cheapest.price_at(now), "cost": cheapest.cost}
