"""From a file's bytes to the grids of cells that it may be."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import islice, repeat
from typing import IO, Any

from charset_normalizer import from_bytes
from django.core.exceptions import ValidationError
from python_calamine import CalamineError, CalamineWorkbook

from storefront.importing import limits
from storefront.importing.feed_xml import feed_rows, is_feed
from storefront.importing.numbers import EITHER_WAY

Rows = Iterator[list[str]]
SEPARATORS = ",;\t|"
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
TOP_ROWS = 50  # the header is among these
GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
DAMAGED = OSError, EOFError, RuntimeError, zlib.error, zipfile.BadZipFile, CalamineError
SHEET_EXTENT = re.compile(rb'<dimension ref="[A-Z]+[0-9]+:([A-Z]+)([0-9]+)"')
# MovieLens's `::` files have no header, and differ in their number of fields.
HEADERLESS = {
    2: ["userId", "account"],
    3: ["movieId", "title", "genres"],
    4: ["userId", "movieId", "rating", "timestamp"],
    5: ["userId", "gender", "age", "occupation", "zip"],
}

csv.field_size_limit(limits.LONGEST_ROW)


@dataclass(frozen=True)
class Grid:
    """One way to read a file: a sheet of a workbook, or text cut at one separator."""

    top: list[list[str]]
    rows: Callable[[], Rows]
    sheet: str = ""
    first_row: int = 1
    numbers: set[str] = field(default_factory=set)  # typed cells, such as 1.125: no guess is needed


def read_grids(file: IO[bytes], separator: str = "") -> list[Grid]:
    try:
        data = _bounded(file, "The file")
        if data.startswith(GZIP):
            data = _bounded(gzip.GzipFile(fileobj=io.BytesIO(data)), "Unpacked, the file")
        if data.startswith(ZIP):
            return _archive_grids(data, separator)
        return _sheets(data) if data.startswith(OLD_EXCEL) else _text_grids(data, separator)
    except DAMAGED as error:
        raise ValidationError(f"The file is damaged or locked ({error}). Save it again.") from error


def _bounded(file: IO[bytes] | gzip.GzipFile, what: str) -> bytes:
    data = io.BytesIO()
    while part := file.read(limits.MEGABYTE):
        data.write(part)
        limits.check_size(data.tell(), what)
    return data.getvalue()


def _archive_grids(data: bytes, separator: str) -> list[Grid]:
    archive = zipfile.ZipFile(io.BytesIO(data))
    limits.check_size(sum(part.file_size for part in archive.infolist()), "Unpacked, the file")
    names = [name for name in archive.namelist() if not re.search("/$|^__MACOSX", name)]
    if {"[Content_Types].xml", "mimetype"} & set(names):
        for name in names:
            _check_extent(archive.open(name).read(4096))
        return _sheets(data)
    if len(names) != 1:
        raise ValidationError(f"The archive holds {len(names)} files. Unpack it, and load those.")
    return _text_grids(archive.read(names[0]), separator)


def _check_extent(sheet_start: bytes) -> None:
    """One stray cell in a far corner would make the reader allocate all the cells before it."""
    if extent := SHEET_EXTENT.search(sheet_start):
        columns = sum((letter - 64) * 26**at for at, letter in enumerate(reversed(extent[1])))
        limits.check_cells(columns * int(extent[2]), limits.MAX_WORKBOOK_CELLS)


def _sheets(data: bytes) -> list[Grid]:
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))

    sheet_named = lru_cache(1)(partial(book.get_sheet_by_name, load_merged_cells=False))
    numbers = set[str]()

    def text(cell: object) -> str:
        if not isinstance(cell, float):
            return str(cell)
        if EITHER_WAY.search(written := f"{cell:.15G}"):  # all that a spreadsheet keeps
            numbers.add(written)
        return written

    def rows(name: str) -> Rows:
        sheet = sheet_named(name)
        return (list(map(text, row)) for row in (sheet.iter_rows() if sheet.height else ()))

    tops = {name: list(islice(rows(name), TOP_ROWS)) for name in book.sheet_names}
    return [Grid(top, partial(rows, name), name, 1, numbers) for name, top in tops.items() if top]


def _text_grids(data: bytes, separator: str) -> list[Grid]:
    if is_feed(data):
        rows = feed_rows(data)
        return [Grid(rows[:1], partial(iter, rows), first_row=0)]
    # Without a sample to judge by, the first encoding that decodes the whole file wins. Neither
    # odd-looking text nor a charset in a description's HTML can then garble valid UTF-8.
    unjudged: dict[str, Any] = {"steps": 1, "chunk_size": 0, "preemptive_behaviour": False}
    match = from_bytes(data, cp_isolation=ENCODINGS, threshold=1.0, **unjudged).best()
    if match is None:
        raise ValidationError("This is not a table. Save it as CSV (UTF-8) or as .xlsx.")
    lines = partial(_lines, data, match.encoding)
    top = list(islice(lines(), TOP_ROWS))
    if top and re.match("[0-9]+::", top[0]):
        return [_headerless_grid(top, lines)]
    return [
        Grid(_top_rows(top, mark), partial(_separated, lines, mark))
        for mark in separator or SEPARATORS
    ]


def _lines(data: bytes, encoding: str) -> Iterator[str]:
    """Decodes as it goes, since the whole text may need four times the memory of its bytes."""
    text = io.TextIOWrapper(io.BytesIO(data), encoding, newline="")
    try:
        while lines := text.readlines(limits.LONGEST_ROW // 16):
            if len(lines[-1]) > limits.LONGEST_ROW:  # a long line ends its batch
                raise ValidationError(f"A line has more than {limits.LONGEST_ROW:,} characters.")
            yield from map(str.lstrip, lines, repeat("\ufeff"))
    except UnicodeError as error:
        raise ValidationError("The file mixes encodings. Save it as CSV (UTF-8).") from error


def _top_rows(lines: list[str], separator: str) -> list[list[str]]:
    try:
        return list(csv.reader(lines, delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []


def _separated(lines: Callable[[], Iterator[str]], separator: str) -> Rows:
    """Strict, since a quotation mark that is never closed would swallow the rows after it."""
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    finished = 0
    try:
        for row in reader:
            finished = reader.line_num
            yield row
    except csv.Error as error:
        raise ValidationError(
            f"The row that starts on line {finished + 1:,} has a stray or unclosed quotation mark, "
            f'or is too long ({error}). Put such a cell in quotes, and write each " in it as "".'
        ) from error


def _headerless_grid(top: list[str], lines: Callable[[], Iterator[str]]) -> Grid:
    first = top[0].split("::")
    header = HEADERLESS.get(len(first), [])
    if "rating" in header and not re.fullmatch("[0-9.]+", first[2]):
        header = ["userId", "movieId", "tag", "timestamp"]

    def rows() -> Rows:
        yield header
        yield from (line.rstrip("\r\n").split("::") for line in lines())

    return Grid([header], rows, first_row=0)
