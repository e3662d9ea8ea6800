from django.db import models
from django.utils import timezone
from django.utils.crypto import get_random_string

from storefront.catalogue.models import Product, Store, money_field
from storefront.customers.models.people import Customer


class Order(models.Model):
    """A receipt from the shop's own checkout. Its purchase events carry its number."""

    store = models.ForeignKey(Store, models.CASCADE)
    number = models.CharField(max_length=40)
    customer = models.ForeignKey(Customer, models.SET_NULL, null=True, blank=True)
    visit_id = models.CharField(max_length=64, blank=True, editable=False)
    # Lets a guest see the receipt for as long as their browser keeps its basket.
    guest_basket = models.ForeignKey("Basket", models.SET_NULL, null=True, editable=False)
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


def new_stamp() -> str:
    """Easy to read aloud, since it becomes an order's number."""
    return "-".join(get_random_string(4, "ABCDEFGHJKMNPQRSTVWXYZ23456789") for _ in range(3))


class Basket(models.Model):
    """A customer's basket follows them between browsers. A guest's belongs to one `Visitor`."""

    store = models.ForeignKey(Store, models.CASCADE)
    customer = models.OneToOneField(Customer, models.CASCADE, null=True, blank=True)
    lines = models.JSONField(default=dict, help_text="Quantities by the product's primary key.")
    stamp = models.CharField(
        max_length=40, default=new_stamp, help_text="Names these contents; new at every change."
    )

    def __str__(self) -> str:
        return self.stamp

    @property
    def quantities(self) -> dict[int, int]:
        return {int(pk): quantity for pk, quantity in self.lines.items()}

    def fill(self, quantities: dict[int, int]) -> None:
        self.lines = {str(pk): quantity for pk, quantity in quantities.items() if quantity}
        self.stamp = new_stamp()
        self.save(update_fields=["lines", "stamp"])


class Visitor(models.Model):
    """One browser in one store. It gets a row only once it fills a basket or signs in."""

    key = models.CharField(max_length=64, primary_key=True, help_text="A digest of its cookie.")
    store = models.ForeignKey(Store, models.CASCADE)
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, blank=True)
    password_digest = models.CharField(
        max_length=64, blank=True, help_text="A new password signs every browser out."
    )
    basket = models.ForeignKey(Basket, models.CASCADE)
    seen_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key[:8]
