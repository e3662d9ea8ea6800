"""Snapshot files. They travel through Django's storage API and are mapped from a local disk."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage

from recommender import storage
from recommender.arrays import Ints
from recommender.data.clock import Clock
from recommender.data.dataset import Dataset

Saved = TypeVar("Saved")


@dataclass(frozen=True)
class Keys:
    """Ties a data set's numbers to database rows."""

    product_pks: Ints  # sorted
    customer_pks: Ints  # sorted
    customer_revisions: Ints
    clock: Clock


def write(folder: str, part: str, value: object) -> None:
    with TemporaryDirectory(dir=settings.IRA_HOME) as scratch:
        storage.save(value, Path(scratch))
        for name in storage.FILES:
            with (Path(scratch) / name).open("rb") as file:
                default_storage.save(f"snapshots/{folder}/{part}/{name}", File(file))


def read(folder: str, part: str, kind: type[Saved], data: Dataset | None = None) -> Saved:
    return storage.load(kind, local_copy(f"snapshots/{folder}/{part}"), data)


def local_copy(name: str) -> Path:
    return Path(default_storage.path(name))


def delete(folder: str) -> None:
    shutil.rmtree(local_copy(f"snapshots/{folder}"), ignore_errors=True)
