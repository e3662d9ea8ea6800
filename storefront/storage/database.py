"""Files in the database, so that machines which share PostgreSQL need to share nothing else."""

from tempfile import SpooledTemporaryFile
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import Storage
from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length

from storefront.storage.models import FileChunk

CHUNK_BYTES = 4 << 20


class DatabaseStorage(Storage):
    @transaction.atomic
    def _save(self, name: str, content: File[Any]) -> str:
        FileChunk.objects.create(name=name, number=0, data=b"")  # an empty file exists too
        content.seek(0)
        for number, data in enumerate(iter(lambda: content.read(CHUNK_BYTES), b""), 1):
            FileChunk.objects.create(name=name, number=number, data=data)
        return name

    def _open(self, name: str, mode: str = "rb") -> File[Any]:
        chunks = FileChunk.objects.filter(name=name).order_by("number")
        scratch = str(settings.IRA_HOME / "scratch")
        copy = SpooledTemporaryFile(CHUNK_BYTES, dir=scratch)  # noqa: SIM115
        try:
            for number in range(chunks.count() or 1):
                copy.write(chunks.get(number=number).data)
        except FileChunk.DoesNotExist as error:
            copy.close()
            raise FileNotFoundError(name) from error
        copy.seek(0)
        return File(copy, name)

    def exists(self, name: str) -> bool:
        return FileChunk.objects.filter(name=name).exists()

    def size(self, name: str) -> int:
        size = FileChunk.objects.filter(name=name).aggregate(size=Sum(Length("data")))["size"]
        if size is None:
            raise FileNotFoundError(name)
        return int(size)

    def delete(self, name: str) -> None:
        FileChunk.objects.filter(name=name).only("pk").delete()

    def listdir(self, path: str) -> tuple[list[str], list[str]]:
        prefix = f"{path.rstrip('/')}/".lstrip("/")
        names = FileChunk.objects.filter(name__startswith=prefix, number=0).values_list("name")
        parts = [name.removeprefix(prefix).partition("/") for (name,) in names]
        folders = {first for first, slash, _ in parts if slash}
        return sorted(folders), sorted(first for first, slash, _ in parts if not slash)
