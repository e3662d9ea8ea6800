"""The geometry of a stacked bar chart by day. The template draws it, so all text is escaped."""

import math
from dataclasses import dataclass
from datetime import date

LEFT, TOP, WIDTH, HEIGHT = 44, 10, 428, 160
DATES_SHOWN = 5


@dataclass(frozen=True)
class Bar:
    x: float
    y: float
    height: float
    series: int
    title: str


@dataclass(frozen=True)
class Chart:
    title: str
    bar_width: float
    bars: list[Bar]
    levels: list[tuple[float, str]]  # y, and its label
    dates: list[tuple[float, date]]  # x


def stacked(title: str, days: list[date], series: dict[str, dict[date, float]]) -> Chart:
    tallest = max(sum(values.get(day, 0) for values in series.values()) for day in days)
    step = _round_step(tallest / 4)
    steps = max(1, math.ceil(tallest / step))
    unit, pitch = HEIGHT / (step * steps), WIDTH / len(days)
    bars = []
    for at, day in enumerate(days):
        y = float(TOP + HEIGHT)
        for number, (name, values) in enumerate(series.items()):
            if value := values.get(day, 0):
                y -= value * unit
                label = f"{name}, {day:%d %b}: {value:,.0f}"
                bars.append(Bar(LEFT + (at + 0.1) * pitch, y, value * unit, number, label))
    levels = [(TOP + HEIGHT - n * step * unit, _short(n * step)) for n in range(steps + 1)]
    every = math.ceil(len(days) / DATES_SHOWN)
    dates = [(LEFT + (at + 0.5) * pitch, days[at]) for at in range(every // 2, len(days), every)]
    return Chart(title, 0.8 * pitch, bars, levels, dates)


def _round_step(least: float) -> float:
    """1, 2 or 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(max(least, 1)))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def _short(value: float) -> str:
    size, mark = next(
        each for each in ((1e6, "M"), (1e3, "k"), (1, "")) if max(value, 1) >= each[0]
    )
    return f"{value / size:g}{mark}"
