from django.db import models
from django.utils import timezone


class Submission(models.Model):
    """A staff form that was sent, and how it was answered. It names nobody, and keeps no value."""

    digest = models.CharField(max_length=64, primary_key=True)
    sent_at = models.DateTimeField(default=timezone.now, db_index=True)
    # Both are blank until it has been answered.
    location = models.TextField(blank=True)
    page = models.TextField(blank=True, help_text="The answer to one of the admin's pop-ups.")

    def __str__(self) -> str:
        return self.digest
