"""Finds the table in a file: its separator or sheet, its header and its rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from operator import itemgetter
from pathlib import Path
from statistics import median_low
from typing import IO

from django.core.exceptions import ValidationError

from storefront.importing import limits
from storefront.importing.cells import attribute_name, cell_text, column_key
from storefront.importing.files import TOP_ROWS, Grid, read_grids

Fit = Callable[[Sequence[str]], int]
CODE_FENCE = "```"
FIGURE = re.compile(r"[-+$£€]?[0-9][0-9.,:/ -]*")
TOO_MANY_CELLS = "has more cells than the header: a separator within a cell needs quotes"


@dataclass(frozen=True)
class Placing:
    """Where the table is in its file. What is blank is told from the file."""

    separator: str = ""
    header_row: int | None = None
    sheet: str = ""


@dataclass(frozen=True)
class Table:
    header: list[str]
    grid: Grid
    header_at: int
    other_sheets: list[str]
    short_rows: list[int] = field(default_factory=list)  # noted as they are read

    @property
    def seems_headerless(self) -> bool:
        """Whether its best header holds figures, or words that come again as values."""
        others = (row for at, row in enumerate(self.grid.top) if at != self.header_at)
        values = {name for row in map(_names, others) if row != self.header for name in row}
        names = list(filter(None, self.header))
        repeated = sum(name in values for name in names) * 2 >= len(names)
        return repeated or any(map(FIGURE.fullmatch, names))

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Each row that is not blank, with its number in a spreadsheet.

        A row is as wide as the header, unless it has too many cells.
        """
        width, *below = map(len, self.grid.top[self.header_at :])
        usual, named = max(width, median_low(below or [0])), len(self.header)
        numbered = enumerate(self.grid.rows(), self.grid.first_row)
        for number, row in islice(numbered, self.header_at + 1, None):
            if "".join(row).strip() in ("", CODE_FENCE):
                continue
            if len(row) < named:
                self.short_rows.append(number)
                row += [""] * (named - len(row))
            elif named < len(row) <= usual and not "".join(row[width:]).strip():
                del row[named:]
            yield number, row


def find_table(file: IO[bytes], fit: Fit, placing: Placing | None = None) -> Table:
    """The header is the row that `fit` rates highest, then the one that suits the rows below."""
    placing = placing or Placing()
    grids = read_grids(file, placing.separator)
    sheets = list(dict.fromkeys(grid.sheet for grid in grids if grid.sheet))
    if placing.sheet and sheets and placing.sheet not in sheets:
        raise ValidationError(f"There is no sheet {placing.sheet!r} among {listed(sheets)}.")
    grids = [
        grid for grid in grids if not (placing.sheet and sheets) or grid.sheet == placing.sheet
    ]
    tops = [(grid, list(map(_names, grid.top))) for grid in grids]
    places = [
        (grid, at, names, (fit(names), *_suitability(grid, rows, at)))
        for grid, rows in tops
        for at, names in enumerate(rows)
        if names and placing.header_row in (None, at + grid.first_row)
    ]
    if not places:
        given = f"Row {placing.header_row} is empty, or not among the first {TOP_ROWS}."
        raise ValidationError(given if placing.header_row else "The file is empty.")
    grid, at, header, _ = max(places, key=itemgetter(3))
    if len(header) > limits.MAX_COLUMNS:
        raise ValidationError(f"The table has more than {limits.MAX_COLUMNS:,} columns.")
    if max(map(len, header)) > limits.LONGEST_COLUMN_NAME:
        raise ValidationError("This is not a table: no row of it holds column names.")
    return Table(header, grid, at, [sheet for sheet in sheets if sheet != grid.sheet])


def _suitability(grid: Grid, rows: list[list[str]], at: int) -> tuple[bool, bool, bool, int]:
    """Whether the row has words, several of them, and rows of its width below; and that width."""
    names, width = rows[at], len(rows[at])
    below = [(len(row), len(grid.top[i])) for i, row in enumerate(rows) if i > at and row]
    fitting = sum(filled <= width <= cells for filled, cells in below)
    worded = not any(map(FIGURE.fullmatch, names)) and sum(map(bool, names)) > 0.6 * width
    return worded and width > 1, width > 1, fitting > 0.7 * len(below), width


def _names(row: list[str]) -> list[str]:
    names = list(map(cell_text, row[: limits.MAX_COLUMNS + 1]))
    while names and not names[-1]:
        names.pop()
    return names


def refuse_repeated(names: Sequence[str]) -> None:
    for name, count in Counter(map(attribute_name, names)).items():
        if name and count > 1:
            raise ValidationError(f"{count} columns are called {name!r}. Rename or delete one.")


@contextmanager
def about(name: str) -> Iterator[None]:
    """Puts the file's name before whatever is wrong with it."""
    try:
        yield
    except ValidationError as error:
        raise ValidationError(f"{name}: {' '.join(error.messages)}") from error
    except OSError as error:
        raise ValidationError(f"{name}: {error.strerror or error}.") from error


def read_records(
    path: Path, required: tuple[str, ...], optional: tuple[str, ...] = ("customer_id",)
) -> list[dict[str, str]]:
    """The rows of a small table, by lower-case column name. Required cells are never blank."""
    known = {column_key(name): name for name in (*required, *optional)}
    with about(path.name), path.open("rb") as file:
        table = find_table(file, lambda names: len(known.keys() & set(map(column_key, names))))
        names = [known.get(column_key(name), attribute_name(name)) for name in table.header]
        refuse_repeated(names)
        if missing := [name for name in required if name not in names]:
            raise ValidationError(
                f"There is no column {missing[0]}. The columns are {listed(table.header)}."
            )
        return [_record(number, row, names, required) for number, row in table.rows()]


def _record(
    number: int, row: list[str], names: list[str], required: tuple[str, ...]
) -> dict[str, str]:
    if len(row) > len(names):
        raise ValidationError(f"Row {number:,} {TOO_MANY_CELLS}.")
    record = dict(zip(names, map(cell_text, row), strict=True))
    if blank := [name for name in required if not record[name]]:
        raise ValidationError(f"Row {number:,} has no {blank[0]}.")
    return record


def listed(names: Sequence[str], most: int = 12) -> str:
    """Quoted, since they come from outside and may go to a terminal."""
    return ", ".join(repr(name[:40]) for name in names[:most]) + " …" * (len(names) > most)
