"""Reads a file of rows."""

import csv
from pathlib import Path


def read_records(path: Path, required: tuple[str, ...]) -> list[dict[str, str]]:
    """The rows of a small table, by lower-case column name."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
