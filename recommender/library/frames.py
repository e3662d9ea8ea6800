"""Reads the columns of a polars or pandas frame, and says what is wrong with them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from recommender.arrays import Floats
from recommender.ids import normal_id

TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


def is_pandas(frame: object) -> bool:
    return type(frame).__module__.partition(".")[0] == "pandas" and hasattr(frame, "columns")


class Table:
    """A user's frame. A column that it lacks reads as all blank."""

    def __init__(self, title: str, frame: Any, *required: str) -> None:
        if is_pandas(frame):
            frame = pl.DataFrame([_series(str(name), column) for name, column in frame.items()])
        if not isinstance(frame, pl.DataFrame):
            kind = type(frame).__name__
            raise TypeError(f"{title} must be a polars or pandas DataFrame, not {kind}.")
        if missing := [name for name in required if name not in frame.columns]:
            present = ", ".join(frame.columns) or "none"
            raise ValueError(f"{title} has no column {missing[0]!r}. Its columns: {present}.")
        self.title, self.frame = title, frame
        for name in required:
            self.refuse(name, self.text(name).is_null(), "is blank")

    def __len__(self) -> int:
        return len(self.frame)

    def text(self, name: str) -> pl.Series:
        """Null where the cell is blank."""
        if name not in self.frame.columns:
            return pl.Series(name, [None] * len(self), pl.String)
        column = self.frame[name]
        if column.dtype.is_nested():
            raise ValueError(f"{self.title}: {name!r} holds lists. Join their values with |.")
        column = column.fill_nan(None) if column.dtype.is_float() else column
        return column.cast(pl.String).str.strip_chars().replace("", None)

    def ids(self, name: str) -> pl.Series:
        column = self.text(name)
        try:
            spellings = {id_: normal_id(id_) for id_ in column.drop_nulls().unique().to_list()}
        except ValueError as error:
            raise ValueError(f"{self.title}, column {name!r}: {error}") from None
        return column.replace(spellings) if spellings else column

    def numbers(self, name: str) -> Floats:
        """NaN where blank."""
        found = self._parsed(name, "a number", lambda text: text.cast(pl.Float64, strict=False))
        self.refuse(name, found.is_infinite(), "is not a number")
        return found.to_numpy()

    def choices(self, name: str, meanings: dict[str, Any]) -> pl.Series:
        def meaning(text: pl.Series) -> pl.Series:
            return text.str.to_lowercase().replace_strict(meanings, default=None)

        return self._parsed(name, f"one of {', '.join(meanings)}", meaning)

    def seconds(self, name: str) -> Floats:
        """Epoch seconds, from times, dates, ISO 8601 text or seconds. Without a zone, UTC."""
        text = self.text(name)
        if text.cast(pl.Float64, strict=False).null_count() == text.null_count():
            return self.numbers(name)
        times = self.frame[name]
        if not times.dtype.is_temporal():
            times = self._parsed(name, "an ISO 8601 time, such as 2025-03-04T12:30", _iso_times)
        return np.asarray(times.dt.epoch("ms").cast(pl.Float64).to_numpy() / 1000)

    def others(self, known: set[str]) -> list[dict[str, str]]:
        """For each row, its values in the columns that are not known."""
        columns = {name: self.text(name) for name in self.frame.columns if name not in known}
        rows = pl.DataFrame(columns).to_dicts() or [{}] * len(self)
        return [{name: value for name, value in row.items() if value} for row in rows]

    def refuse(self, name: str, faulty: pl.Series, fault: str) -> None:
        if len(rows := faulty.fill_null(False).arg_true()):
            value = self.text(name)[rows[0]]
            cell = name if value is None else f"{name} {value!r}"
            more = f" So it is in {len(rows) - 1:,} more." if len(rows) > 1 else ""
            raise ValueError(f"{self.title}, row {rows[0]}: {cell} {fault}.{more}")

    def _parsed(self, name: str, kind: str, parse: Callable[[pl.Series], pl.Series]) -> pl.Series:
        text = self.text(name)
        found = parse(text)
        self.refuse(name, found.is_null() & text.is_not_null(), f"is not {kind}")
        return found


def _series(name: str, column: Any) -> pl.Series:
    """A pandas column. Polars' own conversion would need pyarrow."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return pl.Series(name, column.to_numpy())
    blank = column.isna().tolist()
    cells = zip(column.astype(str).tolist(), blank, strict=True)
    return pl.Series(name, [None if is_blank else text for text, is_blank in cells], pl.String)


def _iso_times(text: pl.Series) -> pl.Series:
    stamp = pl.col("text").str.replace(" ", "T").str.replace("Z$", "+00:00")
    forms = "%FT%T%.f%#z", "%FT%T%.f", "%FT%R%#z", "%FT%R", "%F"
    tried = (
        stamp.str.to_datetime(form, time_zone="UTC", time_unit="us", strict=False) for form in forms
    )
    return text.to_frame("text").select(pl.coalesce(*tried)).to_series()
