from typing import Any

from django.core.exceptions import ValidationError
from django.core.validators import RegexValidator
from django.db import models, transaction

from storefront.catalogue.models.stores import Store, new_revision
from storefront.catalogue.models.tracking import Keys, StorePart

PATH_SEPARATOR = " > "
LONGEST_PATH = 1000


class Category(StorePart):
    """A node of the lattice. It is known by its path, which follows `parent`."""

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

    @classmethod
    def mark_owners(cls, owners: Keys) -> None:
        """Rules and segments that name a category go with it, so both revisions change."""
        Store.objects.filter(pk__in=owners).update(catalogue_revision=new_revision())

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


def parent_links(store_id: int) -> list[tuple[int, int]]:
    """Every (child, parent) pair of a store's lattice, by primary key."""
    categories = Category.objects.filter(store=store_id).order_by()
    return [
        *categories.filter(parent__isnull=False).values_list("pk", "parent"),
        *categories.filter(also_under__isnull=False).values_list("pk", "also_under"),
    ]
