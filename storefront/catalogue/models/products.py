from collections import defaultdict
from decimal import Decimal
from typing import Any, ClassVar

from django.core.validators import MinValueValidator, URLValidator
from django.db import models, transaction
from django.db.models import F, OuterRef, Q
from django.utils import timezone

from storefront.catalogue.ids import LONGEST_ID, validate_id
from storefront.catalogue.models.categories import Category
from storefront.catalogue.models.stores import Store
from storefront.catalogue.models.tracking import StorePart, Tracked, TrackedQuerySet

# The one rule for "has a page, and may be named", and the one for "can be offered".
VISIBLE = Q(active=True, described=True, archived=False)
OFFERED = VISIBLE & (Q(stock__isnull=True) | Q(stock__gt=0))


def money_field(**options: Any) -> "models.DecimalField[Any, Any]":
    not_negative = MinValueValidator(Decimal(0))
    return models.DecimalField(
        max_digits=14, decimal_places=3, validators=[not_negative], **options
    )


def url_field(**options: Any) -> "models.CharField[str, str]":
    web_address = URLValidator(schemes=["http", "https"])
    return models.CharField(max_length=2000, blank=True, validators=[web_address], **options)


class ProductQuerySet(TrackedQuerySet["Product"]):
    def mark_changed(self) -> None:
        self.update()

    @transaction.atomic
    def update(self, **values: Any) -> int:
        """Gives the rows their store's next revision, so that processes read these alone."""
        stores = Store.objects.filter(pk__in=self.values("store"))
        stores.update(product_revision=F("product_revision") + 1)
        revision = Store.objects.filter(pk=OuterRef("store")).values("product_revision")
        return models.QuerySet.update(self, **values, revision=revision)

    def delete(self) -> tuple[int, dict[str, int]]:
        """Archives them: their sales, and the rules and campaigns that name them, all stay."""
        count = self.filter(archived=False).update(archived=True)
        return count, {Product._meta.label: count}

    delete.queryset_only = True  # type: ignore[attr-defined]


class Product(StorePart):
    index = models.PositiveIntegerField(editable=False)  # its place in every array, for good
    external_id = models.CharField("product id", max_length=LONGEST_ID, validators=[validate_id])
    name = models.CharField(max_length=500)
    description = models.TextField(blank=True)
    categories = models.ManyToManyField(Category, blank=True, related_name="products")
    price = money_field(null=True, blank=True)
    cost = money_field(null=True, blank=True)
    stock = models.IntegerField(null=True, blank=True, help_text="Blank if it is not counted.")
    active = models.BooleanField(default=True, help_text="Untick to hide it.")
    described = models.BooleanField(
        default=True, editable=False, help_text="False while only an event has named it."
    )
    archived = models.BooleanField(
        default=False, help_text="It was deleted, and is kept for its sales. Untick to restore it."
    )
    image_url = url_field()
    url = url_field(help_text="Its page on the shop's own site.")
    brand = models.CharField(max_length=200, blank=True)
    attributes = models.JSONField(default=dict, blank=True)
    source = models.CharField(max_length=20, blank=True, editable=False)  # what described it
    version = models.DateTimeField(null=True, editable=False)  # when its source last changed it
    reprice_at = models.DateTimeField(null=True, editable=False)  # when a sale starts or ends
    created_at = models.DateTimeField(default=timezone.now, editable=False)
    revision = models.BigIntegerField(default=0, editable=False)  # the store's, at its last change

    objects: ClassVar[ProductQuerySet] = ProductQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "external_id"], name="one_product_an_id"),
            models.UniqueConstraint(fields=["store", "index"], name="one_product_an_index"),
        ]
        indexes = [
            models.Index(fields=["store", "revision"], name="changed_products"),
            models.Index(fields=["store", "source"], name="products_by_source"),
            models.Index(
                fields=["reprice_at"], condition=Q(reprice_at__isnull=False), name="to_reprice"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        if fields := options.get("update_fields"):
            options["update_fields"] = [*fields, "revision"]
        super().save(*args, **options)

    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        self.archived = True
        return Product.objects.filter(pk=self.pk).delete()

    @classmethod
    def before_saving(cls, rows: list["Product"]) -> None:
        by_store = defaultdict[int, list[Product]](list)
        for product in rows:
            by_store[product.store_id].append(product)
        for store_pk, products in by_store.items():
            new = [product for product in products if product.pk is None]
            revision, indices = reserve_products(store_pk, len(new))
            for product in products:
                product.revision = revision
            for product, index in zip(new, indices, strict=True):
                product.index = index


def reserve_products(store_pk: int, new: int) -> tuple[int, range]:
    """The revision for one change of products, and the indices for those that are new.

    The store's row stays locked until the transaction ends, so revisions commit in their order.
    """
    store = Store.objects.filter(pk=store_pk)
    store.update(product_revision=F("product_revision") + 1, next_index=F("next_index") + new)
    revision, end = store.values_list("product_revision", "next_index").get()
    return revision, range(end - new, end)


class Alias(Tracked):
    """Another code for a product, such as a variant's SKU. Several products may share one."""

    class Kind(models.TextChoices):
        SKU = "sku", "SKU"
        PLATFORM = "platform", "Its id on the platform"
        VARIANT = "variant", "A variant's id"
        FORMER = "former", "A former id"

    owner = "product"

    store = models.ForeignKey(Store, models.CASCADE)
    product = models.ForeignKey(Product, models.CASCADE, related_name="aliases")
    code = models.CharField(max_length=LONGEST_ID, validators=[validate_id])
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.SKU, editable=False)

    class Meta:
        verbose_name_plural = "aliases"
        indexes = [models.Index(fields=["store", "code"])]
        constraints = [models.UniqueConstraint(fields=["product", "code"], name="one_alias_a_code")]

    def __str__(self) -> str:
        return self.code

    def save(self, *args: Any, **options: Any) -> None:
        self.store = self.product.store
        super().save(*args, **options)
