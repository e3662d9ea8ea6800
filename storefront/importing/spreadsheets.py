"""CSV that a spreadsheet opens as text, never as a formula."""

import csv
import re
from collections.abc import Iterable, Sequence
from typing import Protocol

FORMULA = re.compile(r"'*[=+\-@\t\r]")


class Output(Protocol):
    def write(self, text: str, /) -> object: ...


def guarded(cell: object) -> object:
    """Puts `'` before text that would be a formula, and before text that only looks guarded."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unguarded(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def write_csv(output: Output, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    writer = csv.writer(output, lineterminator="\n")
    writer.writerow(map(guarded, header))
    writer.writerows(map(guarded, row) for row in rows)
