from django.db import models
from django.utils import timezone


class Job(models.Model):
    """A piece of background work. This row is the truth; a broker message only holds its id."""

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

    class Meta:
        indexes = [models.Index(fields=["state", "due_at"]), models.Index(fields=["store", "kind"])]

    def __str__(self) -> str:
        return f"{self.kind} {self.store}".strip()

    @property
    def title(self) -> str:
        """For staff, such as "Build horting"."""
        subject = self.arguments.get("engine", "")
        return f"{self.kind.replace('-', ' ').capitalize()} {subject}".strip()

    def report(self, progress: float, message: str = "") -> None:
        self.progress, self.message = progress, message
        Job.objects.filter(pk=self.pk).update(progress=progress, message=message)


class FileChunk(models.Model):
    """A piece of a file in `DatabaseStorage`."""

    name = models.TextField()
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_chunk")]

    def __str__(self) -> str:
        return f"{self.name} {self.number}"
