from django.db import models
from django.utils import timezone

from storefront.catalogue.ids import LONGEST_ID
from storefront.catalogue.models import Product, Store
from storefront.customers.models import Customer


class Impression(models.Model):
    """One list that a shopper was shown.

    Rows are written in batches, after the request, so their links are not constraints.
    """

    key = models.CharField(max_length=24, primary_key=True)
    store = models.ForeignKey(Store, models.CASCADE, db_constraint=False, db_index=False)
    customer = models.ForeignKey(
        Customer, models.CASCADE, null=True, db_constraint=False, db_index=False
    )
    visit_id = models.CharField(max_length=LONGEST_ID, blank=True)
    placement = models.CharField(max_length=50)
    products = models.TextField(help_text="Primary keys in the order shown, joined by spaces.")
    engines = models.TextField(help_text="The engine behind each product, joined by spaces.")
    tag = models.CharField(max_length=100, blank=True, help_text="Such as an experiment's arm.")
    shown_at = models.DateTimeField()

    class Meta:
        verbose_name_plural = "shown lists"
        indexes = [
            models.Index(
                fields=["customer", "placement", "shown_at"],
                condition=models.Q(customer__isnull=False),
                name="shown_to_customer",
            ),
            models.Index(fields=["store", "shown_at"], name="serving_sho_store_i_cf3b28_idx"),
        ]

    def __str__(self) -> str:
        return f"{self.placement} {self.key}"


class Click(models.Model):
    """A shopper followed a recommendation. It counts once for a list and a product."""

    store = models.ForeignKey(Store, models.CASCADE)
    impression = models.ForeignKey(Impression, models.CASCADE, db_constraint=False, db_index=False)
    product = models.ForeignKey(Product, models.CASCADE)
    # Kept for each visit that follows the link, since a mail's list belongs to none.
    visit_id = models.CharField(max_length=LONGEST_ID, blank=True)
    clicked_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["impression", "product", "visit_id"], name="one_click")
        ]

    def __str__(self) -> str:
        return f"{self.product} in {self.impression_id}"
