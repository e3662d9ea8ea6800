from typing import Self

from django.db import models
from django.utils import timezone


class JobDeletedError(Exception):
    """Ends a running job whose row is gone, as it is when its store is deleted."""


class JobQuerySet(models.QuerySet["Job"]):
    def due(self) -> Self:
        return self.filter(state=Job.State.WAITING, due_at__lte=timezone.now())


class Job(models.Model):
    """A piece of background work. This row is the truth; a broker message only wakes a worker."""

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    kind = models.CharField(max_length=40)
    store = models.CharField(max_length=50, blank=True, help_text="The store's name in URLs.")
    arguments = models.JSONField(default=dict, blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    attempts = models.PositiveSmallIntegerField(default=0)
    progress = models.FloatField(default=0, help_text="From 0 to 1.")
    message = models.TextField(blank=True)
    worker = models.CharField(max_length=100, blank=True, help_text="Host and process id.")
    created_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)
    alive_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField(null=True, blank=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["state", "due_at"]),
            models.Index(fields=["store", "kind"]),
            models.Index(fields=["alive_at"]),
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.store}".strip()

    @property
    def title(self) -> str:
        """For staff, such as "Build horting"."""
        subject = self.arguments.get("engine", "")
        return f"{self.kind.replace('-', ' ').capitalize()} {subject}".strip()

    def report(self, progress: float, message: str = "") -> None:
        """Saves the progress, from 0 to 1, and a note for staff."""
        self.progress, self.message = progress, message
        if not Job.objects.filter(pk=self.pk).update(progress=progress, message=message):
            raise JobDeletedError
