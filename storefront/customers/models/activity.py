from django.db import models

from recommender.data import kinds
from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models import Product, Store, money_field
from storefront.customers.models.people import Customer

# A purchase that came back whole is kept with a quantity of 0, and counts for nothing.
NOT_RETURNED = ~models.Q(quantity=0)
NOT_RETURNED_SQL = "(quantity IS NULL OR quantity > 0)"


class Event(models.Model):
    """One thing that a shopper did. The largest table by far: every index slows imports."""

    class Kind(models.IntegerChoices):
        VIEW = kinds.VIEW, "view"
        BASKET = kinds.BASKET, "basket"
        PURCHASE = kinds.PURCHASE, "purchase"
        RATING = kinds.RATING, "rating"
        DISLIKE = kinds.DISLIKE, "dislike"

    store = models.ForeignKey(Store, models.CASCADE)
    customer = models.ForeignKey(Customer, models.CASCADE, null=True, blank=True)
    # With a constraint but no index, the database would scan this table for each deleted product.
    product = models.ForeignKey(Product, models.CASCADE, db_index=False, db_constraint=False)
    kind = models.PositiveSmallIntegerField(choices=Kind)
    timestamp = models.DateTimeField(null=True, blank=True)
    value = models.FloatField("rating", null=True, blank=True)
    quantity = models.PositiveIntegerField(null=True, blank=True)
    returned = models.PositiveIntegerField(
        null=True, editable=False, help_text="Units that came back. The quantity is net of them."
    )
    price = money_field(null=True, blank=True)
    visit_id = models.CharField(max_length=LONGEST_ID, blank=True)
    order_id = models.CharField(max_length=LONGEST_ID, blank=True)
    event_id = models.CharField(
        max_length=LONGEST_ID, blank=True, help_text="The sender's own id, so a retry adds nothing."
    )

    # A query must repeat a partial index's condition, such as `visit_id__gt=""`, to use it.
    class Meta:
        indexes = [
            models.Index(
                fields=["visit_id", "store"], condition=models.Q(visit_id__gt=""), name="by_visit"
            ),
            models.Index(
                fields=["order_id", "store"], condition=models.Q(order_id__gt=""), name="by_order"
            ),
        ]
        constraints = [
            models.UniqueConstraint(
                fields=["event_id", "store"], condition=models.Q(event_id__gt=""), name="one_event"
            )
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"
