"""What an import did with each file."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from storefront.importing.counts import Counts
from storefront.importing.spreadsheets import Output, write_csv

THINGS = "products", "categories", "customers", "orders", "events", "returns"
OUTCOMES = "created", "updated", "unchanged", "archived", "removed"
ANOTHER_SHOP = "Is this another shop's file?"
ROWS_NAMED = 5


@dataclass
class Report(Counts):
    file: str
    format: str
    header: list[str]
    cells: pl.DataFrame  # as in the file, so that a skipped row can be handed back
    skipped: dict[str, pl.Series] = field(default_factory=dict)  # row numbers, by reason
    examples: dict[str, str] = field(default_factory=dict)
    faults: set[str] = field(default_factory=set)  # reasons that call for mending the file
    customer_columns: list[str] = field(default_factory=list)  # of `cells`: ids and addresses
    private: set[int] = field(default_factory=set)  # rows that are not handed back

    def skip(self, rows: pl.Series, reason: str, *, fault: bool = True, example: str = "") -> None:
        if len(rows):
            self.skipped[reason] = pl.concat([self.skipped.get(reason, rows[:0]), rows]).sort()
            self.examples.setdefault(reason, example[:60])
            self.faults |= {reason} if fault else set()

    def without(
        self, frame: pl.DataFrame, unwanted: pl.Expr, reason: str, *, fault: bool = True
    ) -> pl.DataFrame:
        """Skips the unwanted rows, and returns the others."""
        mask = frame.select(unwanted.fill_null(False)).to_series()
        self.skip(frame["row"].filter(mask), reason, fault=fault)
        return frame.filter(~mask) if mask.any() else frame

    def withhold(self, rows: pl.Series) -> None:
        """Nothing of these rows is handed back or quoted."""
        self.private.update(rows)
        for reason, skipped in self.skipped.items():
            if skipped.is_in(rows.implode()).any():
                self.examples[reason] = ""

    @property
    def faulty_rows(self) -> pl.Series:
        return pl.concat([self.cells["row"][:0], *(self.skipped[fault] for fault in self.faults)])

    def summary(self) -> dict[str, Any]:
        """Plain data, for the terminal and the console alike."""
        counts = [
            {"thing": thing} | {outcome: self.counts[thing][outcome] for outcome in OUTCOMES}
            for thing in THINGS
            if self.counts[thing].total()
        ]
        skipped = [
            {"reason": reason, "count": len(rows), "rows": named_rows(rows)}
            | {"example": self.examples[reason], "fault": reason in self.faults}
            for reason, rows in self.skipped.items()
        ]
        examples = [
            {"thing": thing, "outcome": outcome, "names": names}
            | {"more": self.counts[thing][outcome] > len(names)}
            for thing in THINGS
            for outcome in OUTCOMES
            if outcome != "unchanged" and (names := self.named[thing, outcome])
        ]
        facts = {"file": self.file, "format": self.format, "rows": len(self.cells)}
        remarks = {"skipped": skipped, "notes": self.notes, "warnings": self.warnings}
        return facts | {"counts": counts, "examples": examples} | remarks

    def skipped_rows(self) -> Iterator[Sequence[object]]:
        for reason, rows in self.skipped.items():
            for number, *cells in self.cells.filter(pl.col("row").is_in(rows.implode())).rows():
                yield self.file, number, reason, *(() if number in self.private else cells)


def named_rows(rows: pl.Series) -> str:
    numbers = ", ".join(map(str, rows[:ROWS_NAMED])) + " …" * (len(rows) > ROWS_NAMED)
    return f"row{'s' * (len(rows) > 1)} {numbers}"


def write_skipped(output: Output, reports: Sequence[Report]) -> None:
    """Each file's skipped rows under its own header, after the file, row number and reason."""
    for report in [report for report in reports if report.skipped] or reports[:1]:
        write_csv(output, ["file", "row", "reason", *report.header], report.skipped_rows())
