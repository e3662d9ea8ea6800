"""The rows of the result table."""

import time
from collections.abc import Callable


def row(work: str, ours: str, against: str = "", ratio: str = "", target: str = "") -> None:
    print(f"| {work} | {ours} | {against} | {ratio} | {target} |", flush=True)


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The best of the runs."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return min(times)
