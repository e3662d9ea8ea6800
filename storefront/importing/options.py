from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import IO, Self

from django.core.exceptions import ValidationError

from storefront.importing import limits
from storefront.importing.tables import Placing, about

TABLE_SUFFIXES = {".csv", ".tsv", ".xml", ".dat", ".gz", ".xlsx", ".xls", ".ods"}


@dataclass(frozen=True)
class Options:
    """What the files cannot tell. Blank leaves it to the files, or as the store has it."""

    scale: tuple[float, float] | None = None
    first: str = ""  # "day" or "month"
    decimal: str = ""  # "." or ","
    name: str = ""
    currency: str = ""
    time_zone: str = ""
    complete: bool | None = None  # whether a catalogue is whole
    dry_run: bool = False


@dataclass(frozen=True)
class Source:
    """A file to load. Its format and columns are told from its header, unless they are given."""

    name: str
    open: Callable[[], IO[bytes]]
    format: str = ""
    columns: Mapping[str, str] = field(default_factory=dict)  # field: header, or blank for none
    as_mapped: bool = False  # load it even if it seems to be misread
    placing: Placing = field(default_factory=Placing)
    saved_at: float | None = None  # the file's time, in seconds

    @classmethod
    def at(cls, path: Path) -> list[Self]:
        """A file, or the tables in a folder."""
        with about(str(path)):
            paths = sorted(filter(_is_table, path.iterdir())) if path.is_dir() else [path]
            if not paths:
                raise ValidationError("The folder holds no CSV files or workbooks.")
            limits.check_size(max(each.stat().st_size for each in paths))
        return [cls(p.name, partial(_opened, p), saved_at=p.stat().st_mtime) for p in paths]


def _opened(path: Path) -> IO[bytes]:
    return path.open("rb")


def _is_table(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES and not path.name.startswith((".", "~$"))
