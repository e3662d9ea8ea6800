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
class TextVersion:
    """Which texts a word index was made from, so that it can be brought up to date."""

    catalogue_revision: int
    product_revision: int
    checksums: Ints  # of each product's text


@dataclass(frozen=True)
class Keys:
    """Ties a data set to the database. Products need no map: their indices are permanent."""

    customer_pks: Ints  # sorted
    customer_revisions: Ints
    last_event_pk: int
    clock: Clock
    text: TextVersion


def write(folder: str, part: str, value: object) -> None:
    with snapshot_files.saving(f"{folder}/{part}") as draft:
        storage.save(value, draft)


def read(folder: str, part: str, kind: type[Saved], data: Dataset | None = None) -> Saved:
    """Raises `UnreadableError` if the part is missing or damaged, so that it must be rebuilt."""
    try:
        with snapshot_files.local_copy(f"{folder}/{part}") as copy:
            return storage.load(kind, copy, data)
    except (FileNotFoundError, ValueError) as error:
        raise storage.UnreadableError(f"{folder}/{part}: {error}") from error
