from datetime import datetime
from decimal import Decimal

from django.db import models
from django.db.models import Q

from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models.products import Product, money_field
from storefront.catalogue.models.tracking import Tracked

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
    active = models.BooleanField(default=True)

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
