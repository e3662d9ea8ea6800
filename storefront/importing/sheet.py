"""A table as typed columns.

Cells are held as categories, and each distinct cell of a column is parsed once. That keeps the
parsers plain Python, and a file of millions of rows small and quick.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from typing import Any

import polars as pl
from django.core.exceptions import ValidationError

from storefront.importing import limits
from storefront.importing.cells import Ambiguous, Unreadable, attribute_name, cell_text, loose_id
from storefront.importing.formats import Columns, Format
from storefront.importing.kinds import DECIMAL_MARK, ID, TEXT, Kind, parse_id, parse_literal_id
from storefront.importing.options import Options
from storefront.importing.report import Report, named_rows
from storefront.importing.tables import TOO_MANY_CELLS, Table, listed, refuse_repeated

CELLS_AT_ONCE = 100_000
WITH_FRACTION = r"^[0-9]+\.(?:[1-9]|[0-9]{2,})$"
FOOTER = re.compile(r"(?i)(?:(?:grand |sub)?totals?|sum|summe|gesamt):?[^a-z]*(?:[A-Z]{3})?")


class Sheet:
    def __init__(
        self,
        name: str,
        table: Table,
        format: Format,
        columns: Columns,
        options: Options,
        literal_ids: Collection[str] = (),
        as_mapped: bool = False,
    ) -> None:
        """`literal_ids` are the products' ids that are known to end in `.0`."""
        self.format, self.literal_ids, self.as_mapped = format, literal_ids, as_mapped
        self.header, self.columns, self.options = table.header, columns, options
        self.typed_numbers = table.grid.numbers
        cells, overlong = _read_cells(table)
        self.report = Report(name, format.title, table.header, cells)
        self.report.customer_columns = [
            str(columns[field]) for field in ("customer_id", "email") if field in columns
        ]
        self.report.skip(pl.Series(overlong, dtype=pl.UInt32), f"the row {TOO_MANY_CELLS}")
        self.cells = self._data_rows(cells.filter(~pl.col("row").is_in(overlong)))
        if table.short_rows:
            short = named_rows(pl.Series(table.short_rows))
            self.report.notes.append(f"Cells missing at the end were read as blank: {short}.")
        if table.other_sheets:
            self.report.notes.append(
                f"Only the sheet {table.grid.sheet!r} was read, not {listed(table.other_sheets)}."
            )

    def read(self, *required: str, **kinds: Kind) -> pl.DataFrame:
        """The row numbers and these fields, without the rows that cannot be read.

        A field is null where its cell is blank or the file has no such column.
        """
        refuse_repeated([name for name in self.header if attribute_name(name) in self._used()])
        frame = self.cells.select("row").with_columns(
            self._column(self.columns.get(field), kind).alias(field)
            for field, kind in kinds.items()
        )
        if len(faulty := self.report.faulty_rows):
            frame = frame.filter(~pl.col("row").is_in(faulty.implode()))
        for field in required:
            blank = pl.col(field).is_null()
            frame = self.report.without(frame, blank, f"{self.title(field)} is blank")
        return frame

    def product_ids(self, one_a_row: bool = False) -> Kind:
        """A spreadsheet's `12.0` is `12`, unless the column is plainly text or a product has it."""
        if "product_id" not in self.columns:
            return ID
        cells = self.cells[str(self.columns["product_id"])].unique().cast(pl.String)
        twins = cells.filter(cells.str.ends_with(".0")).str.head(-2).is_in(cells.implode())
        if cells.str.contains(WITH_FRACTION).any() or (one_a_row and twins.any()):
            return Kind(parse_literal_id)
        return Kind(lambda cell: cell if cell in self.literal_ids else parse_id(cell))

    def read_column(self, at: int, kind: Kind) -> dict[int, Any]:
        """A column that is no field, by row number."""
        return dict(zip(self.cells["row"], self._column(at, kind), strict=True))

    def unused(self) -> dict[int, str]:
        """The names of the columns that no field uses, by their place."""
        return {
            at: name for at, name in enumerate(self.header) if name and at not in self._places()
        }

    def others(self) -> dict[int, dict[str, str]]:
        """The cells of the columns that no field uses, by row number and attribute name."""
        unused = list(self.unused())
        refuse_repeated([self.header[at] for at in unused])
        names = [attribute_name(self.header[at]) for at in unused]
        columns = [self._column(at, TEXT).cast(pl.String).fill_null("") for at in unused]
        rows = zip(self.cells["row"], *columns, strict=True)
        return {number: dict(zip(names, cells, strict=True)) for number, *cells in rows}

    def note_unused(self) -> None:
        if unused := list(self.unused().values()):
            self.report.notes.append(f"Columns not used: {listed(unused)}.")

    def join(self, field: str, tail: str) -> None:
        """Appends one field's cells to another's, such as a time to its date."""
        if field not in self.columns:
            return
        first, second = (pl.col(str(self.columns[name])) for name in (field, tail))
        joined = pl.concat_str(first, second, separator=" ").cast(pl.Categorical)
        self.cells = self.cells.with_columns(joined)

    def inherit(self, fields: Iterable[str], within: str) -> None:
        """Fills these fields' blank cells from the other rows of their group."""
        group = str(self.columns[within])
        for column in {str(self.columns[field]) for field in fields if field in self.columns}:
            own = pl.when(pl.col(column) != "").then(column)
            inherited = own.fill_null(own.drop_nulls().first().over(group))
            self.cells = self.cells.with_columns(inherited.fill_null(""))

    def stated(self, record: Mapping[str, Any], sources: Mapping[str, set[str]]) -> Any:
        """Only the fields that the file has a column for, so that the others stay as stored."""
        return {name: record[name] for name, own in sources.items() if own & self.columns.keys()}

    def in_faulty_rows(self, field: str) -> set[str]:
        if field not in self.columns:
            return set()
        rows = self.report.cells.filter(pl.col("row").is_in(self.report.faulty_rows.implode()))
        return set(map(loose_id, rows[str(self.columns[field])].unique()))

    def title(self, field: str) -> str:
        return self.header[self.columns[field]] if field in self.columns else field

    def _places(self) -> set[int]:
        return set(self.columns.values())

    def _used(self) -> set[str]:
        return {attribute_name(self.header[at]) for at in self._places()}

    def _data_rows(self, cells: pl.DataFrame) -> pl.DataFrame:
        named = [(at, name) for at, name in enumerate(self.header) if name]
        again = pl.all_horizontal(pl.col(str(at)) == name for at, name in named)
        cells = self.report.without(cells, again, "the header again", fault=False)
        if len(cells) > 1 and FOOTER.fullmatch(" ".join(cells.row(-1)[1:]).strip()):
            last = pl.col("row") == cells["row"][-1]
            cells = self.report.without(cells, last, "a closing row, such as totals", fault=False)
        return cells

    def _column(self, at: int | None, kind: Kind) -> pl.Series:
        if at is None or self.cells.is_empty():
            return pl.repeat(None, len(self.cells), dtype=kind.dtype, eager=True)
        cells = self.cells[str(at)]
        distinct = cells.unique(maintain_order=True)
        answer = [""] if kind.doubt else []
        parts, complaints = [], dict[str, list[str]]()

        def parse(cell: str) -> Any:
            text = cell_text(cell)
            if not text or (kind.blanks and text.lower() in kind.blanks):
                return None
            try:
                typed = kind.doubt is DECIMAL_MARK and cell in self.typed_numbers
                return kind.parse(text, *("." if typed else answer))
            except Unreadable as error:
                complaints.setdefault(str(error), []).append(cell)
                return None
            except Ambiguous:
                answer[0] = self._settle(kind, at, distinct, cell)
                return parse(cell)

        for start in range(0, len(distinct), CELLS_AT_ONCE):
            values = list(map(parse, distinct[start : start + CELLS_AT_ONCE].to_list()))
            parts.append(pl.Series(values, dtype=kind.dtype))
        for complaint, unreadable in complaints.items():
            self._complain(at, kind, complaint, unreadable)
        places = cells.to_physical().replace_strict(
            distinct.to_physical(), pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
        )
        return pl.concat(parts, rechunk=True).gather(places)

    def _settle(self, kind: Kind, at: int, distinct: pl.Series, cell: str) -> str:
        doubt = kind.doubt
        assert doubt
        shown = doubt.answers(each for each in distinct if each not in self.typed_numbers)
        if len(shown) == 1:
            return shown.pop()
        if given := getattr(self.options, doubt.option) or doubt.usual:
            return str(given)
        if kind.whole and not shown and (mark := self._mark_of_prices()) and mark not in cell:
            return mark  # a stock of 1,500 beside a price of 3.50
        row = self._rows_with(at, [cell])[0]
        raise ValidationError(
            f"Column {self.header[at]!r} does not tell how to read {cell!r} in row {row}: "
            f"{doubt.question}"
        )

    def _mark_of_prices(self) -> str:
        prices = self.cells[str(self.columns["price"])].unique() if "price" in self.columns else ()
        shown = DECIMAL_MARK.answers(prices)
        return shown.pop() if len(shown) == 1 else ""

    def _complain(self, at: int, kind: Kind, complaint: str, cells: list[str]) -> None:
        rows, reason = self._rows_with(at, cells), f"{self.header[at]} {complaint}"
        if kind.dispensable:
            self.report.notes.append(f"{reason}, and was left blank: {named_rows(rows)}.")
        else:
            rows = rows.filter(~rows.is_in(self.report.faulty_rows.implode()))
            self.report.skip(rows, reason, example=cells[0])

    def _rows_with(self, at: int, cells: list[str]) -> pl.Series:
        return self.cells["row"].filter(self.cells[str(at)].is_in(cells))


def _read_cells(table: Table) -> tuple[pl.DataFrame, list[int]]:
    """The cells by column number, and the rows that have too many."""
    width, count = len(table.header), 0
    schema: dict[str, Any] = {"row": pl.UInt32} | {str(at): pl.Categorical for at in range(width)}
    parts, overlong = [pl.DataFrame(schema=schema)], list[int]()
    for chunk in _chunks(table.rows(), 1 + CELLS_AT_ONCE // width):
        count += len(chunk) * width
        limits.check_cells(count, limits.MAX_CELLS)
        numbers, rows = zip(*chunk, strict=True)
        overlong += [number for number, row in chunk if len(row) > width]
        columns = [numbers, *islice(zip(*rows, strict=False), width)]
        parts.append(pl.DataFrame(dict(zip(schema, columns, strict=True)), schema))
    return pl.concat(parts, rechunk=True), overlong


def _chunks(rows: Iterator[Any], size: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(rows, size)), [])
