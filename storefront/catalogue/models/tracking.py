"""Rows that processes keep in memory. Any write through the ORM changes their store's revision."""

from collections.abc import Collection, Iterable
from typing import Any, ClassVar, Self, TypeVar

from django.db import models, transaction
from django.db.models.signals import m2m_changed
from django.dispatch import receiver

from storefront.catalogue.models.stores import Store

Keys = Collection[Any] | models.QuerySet[Any, Any]
Row = TypeVar("Row", bound="Tracked")


class TrackedQuerySet(models.QuerySet[Row]):
    """Marks its rows before it writes them, since a write may take them out of its filter."""

    def mark_changed(self) -> None:
        """Tells every process that these rows have changed. Only raw SQL needs to call it."""
        self.model.mark_owners(self.values(self.model.owner))

    @transaction.atomic
    def update(self, **values: Any) -> int:
        if not values.keys() <= self.model.untracked:
            self.mark_changed()
        return super().update(**values)

    @transaction.atomic
    def delete(self) -> tuple[int, dict[str, int]]:
        self.mark_changed()
        return super().delete()

    delete.queryset_only = True  # type: ignore[attr-defined]

    @transaction.atomic
    def bulk_create(self, objs: Iterable[Row], *args: Any, **options: Any) -> list[Row]:
        rows = list(objs)
        self.model.before_saving(rows)
        return super().bulk_create(rows, *args, **options)


class Tracked(models.Model):
    """A row that belongs to a store, or to another tracked row."""

    owner: ClassVar[str]  # the foreign key that leads toward the store
    untracked: ClassVar[set[str]] = set()  # fields that no process keeps, such as counters

    objects: ClassVar[TrackedQuerySet[Self]] = TrackedQuerySet.as_manager()  # type: ignore[assignment]

    class Meta:
        abstract = True

    @transaction.atomic
    def save(self, *args: Any, **options: Any) -> None:
        self.before_saving([self])
        super().save(*args, **options)

    @transaction.atomic
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        type(self).objects.filter(pk=self.pk).mark_changed()
        return super().delete(*args, **options)

    @classmethod
    def before_saving(cls, rows: list[Self]) -> None:
        cls.mark_owners({row.serializable_value(cls.owner) for row in rows})

    @classmethod
    def mark_owners(cls, owners: Keys) -> None:
        model: Any = cls._meta.get_field(cls.owner).related_model
        model.objects.filter(pk__in=owners).mark_changed()


class StorePart(Tracked):
    """A tracked row that belongs to a store directly."""

    owner = "store"

    store = models.ForeignKey(Store, models.CASCADE)

    class Meta:
        abstract = True

    @classmethod
    def mark_owners(cls, owners: Keys) -> None:
        Store.objects.filter(pk__in=owners).update()


@receiver(m2m_changed)
def mark_links(
    instance: Any, action: str, reverse: bool, model: Any, pk_set: Any, **signal: Any
) -> None:
    """A many-to-many link is a part of the row whose model declares it."""
    if not action.startswith("pre_"):
        return
    if not reverse or pk_set is None:
        model, pk_set = type(instance), [instance.pk]
    if issubclass(model, Tracked):
        model.objects.filter(pk__in=pk_set).mark_changed()
