from typing import Any

from django.db import models


class Limited(models.Model):
    """A row with an optional maximum of impressions. Each is reserved before it is served."""

    reserved = models.PositiveBigIntegerField(default=0, editable=False)

    class Meta:
        abstract = True

    def save(self, *args: Any, **options: Any) -> None:
        """Writes the editable fields alone: this copy's counters may be out of date."""
        if not self._state.adding and not options.get("update_fields"):
            editable = [f.name for f in self._meta.fields if f.editable and not f.primary_key]
            options["update_fields"] = editable
        super().save(*args, **options)

    @property
    def limit(self) -> int | None:
        raise NotImplementedError

    @property
    def counted(self) -> int:
        """The impressions in the log, at its last count."""
        raise NotImplementedError

    @property
    def used(self) -> int:
        return max(self.reserved, self.counted)

    @property
    def room(self) -> float:
        return float("inf") if self.limit is None else max(self.limit - self.used, 0)

    @property
    def full(self) -> bool:
        return not self.room


class Reservation(models.Model):
    """An impression that has been reserved, so that a reload takes no other. It names nobody."""

    key = models.CharField(max_length=24, primary_key=True)
    quota = models.ForeignKey("Quota", models.CASCADE, null=True)  # None for an advert
    made_at = models.DateTimeField()

    def __str__(self) -> str:
        return self.key
