"""CSV that a spreadsheet opens as text, never as a formula."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import Protocol

FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Output(Protocol):
    def write(self, text: str, /) -> object: ...


def guarded(cell: object) -> object:
    """Puts `'` before text that would be a formula, and before text that only looks guarded."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def use_utf8(output: object) -> None:
    """Whatever the locale, since a name may be in any script."""
    if isinstance(output, io.TextIOWrapper) and output.encoding.lower() != "utf-8":
        output.reconfigure(encoding="utf-8", errors="replace")


def write_csv(output: Output, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    use_utf8(output)
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(guarded, header))
    writer.writerows(map(guarded, row) for row in rows)


def csv_parts(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """For a download, which starts with the mark by which Excel knows UTF-8."""
    yield "\ufeff"
    remaining = chain([header], rows)
    while part := list(islice(remaining, 1_000)):
        text = io.StringIO()
        csv.writer(text, lineterminator="\n").writerows(map(guarded, row) for row in part)
        yield text.getvalue()
