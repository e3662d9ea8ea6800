from django.db import models


class FileChunk(models.Model):
    """A piece of a file in `DatabaseStorage`."""

    name = models.TextField()
    number = models.PositiveIntegerField()
    data = models.BinaryField()

    class Meta:
        db_table = "jobs_filechunk"  # operators' `pg_dump` commands name it
        constraints = [models.UniqueConstraint(fields=["name", "number"], name="one_chunk")]

    def __str__(self) -> str:
        return f"{self.name} {self.number}"
