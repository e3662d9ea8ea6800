from django.db import models
from django.utils import timezone

from storefront.catalogue.models import Product, Store, money_field
from storefront.customers.models.people import Customer


class Order(models.Model):
    """A receipt from the shop's own checkout. Its purchase events carry its number."""

    store = models.ForeignKey(Store, models.CASCADE)
    number = models.CharField(max_length=40)
    customer = models.ForeignKey(Customer, models.SET_NULL, null=True, blank=True)
    placed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "number"], name="one_order_a_number")
        ]

    def __str__(self) -> str:
        return self.number


class OrderLine(models.Model):
    """Keeps its own name and price, whatever becomes of the product."""

    order = models.ForeignKey(Order, models.CASCADE, related_name="lines")
    product = models.ForeignKey(Product, models.SET_NULL, null=True, blank=True)
    name = models.CharField(max_length=500)
    price = money_field(null=True, blank=True)
    quantity = models.PositiveIntegerField(default=1)

    def __str__(self) -> str:
        return f"{self.quantity} × {self.name}"
