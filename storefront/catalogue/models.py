import math
import secrets
from decimal import Decimal
from typing import Any, Self

from django.core.exceptions import ValidationError
from django.core.validators import MinValueValidator, RegexValidator, URLValidator
from django.db import models, transaction
from django.utils import timezone

from storefront.catalogue.ids import (
    LONGEST_ID,
    validate_id,
    validate_store_name,
    validate_time_zone,
)

PATH_SEPARATOR = " > "
LONGEST_PATH = 1000


def new_revision() -> int:
    """Random, not counted, so that a restored backup never repeats one that a process holds."""
    return secrets.randbits(62)


def money_field(**options: Any) -> "models.DecimalField[Any, Any]":
    not_negative = MinValueValidator(Decimal(0))
    return models.DecimalField(
        max_digits=14, decimal_places=3, validators=[not_negative], **options
    )


class Store(models.Model):
    slug = models.SlugField("name in URLs", unique=True, validators=[validate_store_name])
    name = models.CharField(max_length=100)
    tagline = models.CharField(max_length=200, blank=True)
    currency = models.CharField(
        max_length=3,
        default="USD",
        validators=[RegexValidator("^[A-Z]{3}$", "Use a three-letter code such as EUR.")],
    )
    time_zone = models.CharField(max_length=64, default="UTC", validators=[validate_time_zone])
    rating_min = models.FloatField(default=1)
    rating_max = models.FloatField(default=5)
    is_demo = models.BooleanField(
        default=False,
        help_text="Its shoppers are simulated, and visitors may look behind the scenes.",
    )
    # Processes compare these with what they hold in memory, once a request.
    revision = models.BigIntegerField(default=new_revision, editable=False)
    catalogue_revision = models.BigIntegerField(default=new_revision, editable=False)

    class Meta:
        ordering = ["slug"]

    def __str__(self) -> str:
        return self.name

    def save(self, *args: Any, **options: Any) -> None:
        self.revision, self.catalogue_revision = new_revision(), new_revision()
        super().save(*args, **options)

    @classmethod
    def named(cls, slug: str) -> Self:
        if store := cls.objects.filter(slug=slug).first():
            return store
        known = ", ".join(cls.objects.values_list("slug", flat=True)) or "none yet"
        raise ValidationError(f"There is no store {slug!r}. Stores: {known}.")

    @property
    def scale(self) -> tuple[float, float]:
        return float(self.rating_min), float(self.rating_max)

    def clean(self) -> None:
        low, high = self.rating_min, self.rating_max
        if None not in (low, high) and not (low < high and math.isfinite(high - low)):
            raise ValidationError("The lowest rating must be a number below the highest.")

    def touch(self, catalogue: bool = False) -> None:
        """Tells every process to read the store's settings again and, if asked, its catalogue."""
        changed = ("revision", "catalogue_revision") if catalogue else ("revision",)
        Store.objects.filter(pk=self.pk).update(**dict.fromkeys(changed, new_revision()))


class StorePart(models.Model):
    """A row that processes hold in memory. Saving or deleting it touches its store.

    After a bulk change or a change of many-to-many links, call `touch()` yourself.
    """

    in_catalogue = False

    store = models.ForeignKey(Store, models.CASCADE)

    class Meta:
        abstract = True

    @transaction.atomic
    def save(self, *args: Any, **options: Any) -> None:
        super().save(*args, **options)
        self.touch()

    @transaction.atomic
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        self.touch()
        return super().delete(*args, **options)

    def touch(self) -> None:
        self.store.touch(catalogue=self.in_catalogue)


class Category(StorePart):
    """A node of the lattice. It is known by its path, which follows `parent`."""

    in_catalogue = True

    name = models.CharField(
        max_length=200,
        validators=[RegexValidator(r"[>|]", "No > or |, please.", inverse_match=True)],
    )
    parent = models.ForeignKey(
        "self", models.CASCADE, null=True, blank=True, related_name="children"
    )
    also_under = models.ManyToManyField(
        "self",
        symmetrical=False,
        blank=True,
        related_name="also_holds",
        help_text="Further parents.",
    )
    path = models.CharField(max_length=LONGEST_PATH, editable=False)

    class Meta:
        verbose_name_plural = "categories"
        ordering = ["path"]
        constraints = [
            models.UniqueConstraint(fields=["store", "path"], name="one_category_a_path")
        ]

    def __str__(self) -> str:
        return self.path

    @transaction.atomic
    def save(self, *args: Any, **options: Any) -> None:
        old_path, self.path = self.path, self.spelled_path()
        self.check_parents(self.parent)
        super().save(*args, **options)
        if old_path not in ("", self.path):
            for child in self.children.all():
                child.save()

    def spelled_path(self) -> str:
        return f"{self.parent.path}{PATH_SEPARATOR}{self.name}" if self.parent else self.name

    def clean(self) -> None:
        if self.store_id is None:
            return
        self.check_parents(self.parent)
        others = Category.objects.filter(store=self.store).exclude(pk=self.pk)
        if others.filter(path=self.spelled_path()).exists():
            raise ValidationError(f"{self.spelled_path()} exists already.")
        below = others.filter(path__startswith=self.path + PATH_SEPARATOR) if self.pk else []
        rest = max((len(each.path) - len(self.path) for each in below), default=0)
        if len(self.spelled_path()) + rest > LONGEST_PATH:
            raise ValidationError(f"A category's path has at most {LONGEST_PATH} characters.")

    def check_parents(self, *parents: "Category | None") -> None:
        """Refuses a parent of another store, or one that would close a cycle."""
        import networkx

        for parent in filter(None, parents):
            if parent.store_id != self.store_id:
                raise ValidationError(f"{parent} belongs to another store.")
            if self.pk:
                upward = networkx.DiGraph(parent_links(self.store_id))
                upward.add_nodes_from([self.pk, parent.pk])
                if networkx.has_path(upward, parent.pk, self.pk):
                    raise ValidationError(f"{self.name} cannot be under {parent}: that is a cycle.")

    def add_parent(self, parent: "Category") -> None:
        self.check_parents(parent)
        self.also_under.add(parent)
        self.touch()


def parent_links(store_id: int) -> list[tuple[int, int]]:
    """Every (child, parent) pair of a store's lattice, by primary key."""
    categories = Category.objects.filter(store=store_id).order_by()
    return [
        *categories.filter(parent__isnull=False).values_list("pk", "parent"),
        *categories.filter(also_under__isnull=False).values_list("pk", "also_under"),
    ]


# The one rule for "can be offered".
OFFERED = models.Q(active=True) & (models.Q(stock__isnull=True) | models.Q(stock__gt=0))


class Product(StorePart):
    in_catalogue = True

    external_id = models.CharField("product id", max_length=LONGEST_ID, validators=[validate_id])
    name = models.CharField(max_length=500)
    description = models.TextField(blank=True)
    categories = models.ManyToManyField(Category, blank=True, related_name="products")
    price = money_field(null=True, blank=True)
    cost = money_field(null=True, blank=True)
    stock = models.IntegerField(null=True, blank=True, help_text="Blank if it is not counted.")
    active = models.BooleanField(default=True, help_text="Untick to hide it.")
    image_url = models.CharField(
        max_length=2000, blank=True, validators=[URLValidator(schemes=["http", "https"])]
    )
    attributes = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now, editable=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["store", "external_id"], name="one_product_an_id")
        ]

    def __str__(self) -> str:
        return self.name


class Alias(StorePart):
    """Another code for a product, such as a variant's SKU. Several products may share one."""

    in_catalogue = True

    product = models.ForeignKey(Product, models.CASCADE, related_name="aliases")
    code = models.CharField(max_length=LONGEST_ID, validators=[validate_id])

    class Meta:
        verbose_name_plural = "aliases"
        indexes = [models.Index(fields=["store", "code"])]
        constraints = [models.UniqueConstraint(fields=["product", "code"], name="one_alias_a_code")]

    def __str__(self) -> str:
        return self.code

    def save(self, *args: Any, **options: Any) -> None:
        self.store = self.product.store
        super().save(*args, **options)
