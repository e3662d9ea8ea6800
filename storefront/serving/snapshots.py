"""Writes the parts of a snapshot, and maps them back."""

from dataclasses import dataclass
from typing import TypeVar

from recommender import storage
from recommender.arrays import Ints
from recommender.data.clock import Clock
from recommender.data.dataset import Dataset
from storefront.serving import snapshot_files

Saved = TypeVar("Saved")


@dataclass(frozen=True)
class Keys:
    """Ties a data set's numbers to database rows."""

    product_pks: Ints  # sorted
    customer_pks: Ints  # sorted
    customer_revisions: Ints
    clock: Clock


def write(folder: str, part: str, value: object) -> None:
    with snapshot_files.saving(f"{folder}/{part}") as draft:
        storage.save(value, draft)


def read(folder: str, part: str, kind: type[Saved], data: Dataset | None = None) -> Saved:
    try:
        with snapshot_files.local_copy(f"{folder}/{part}") as copy:
            return storage.load(kind, copy, data)
    except Exception as error:  # each storage has errors of its own
        raise storage.UnreadableError(f"{folder}/{part}: {error}") from error
