"""Compiled loops: serial, free of the GIL, and spread over threads by the caller.

numba's own `parallel=True` is unsafe under fork and web threads.
"""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from typing import Any, TypeVar, cast

import numba
import numpy as np

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8)


def kernel(function: Function) -> Function:
    """Compiles on first use, once for each set of argument types: keep dtypes fixed."""
    fast_sums = {"reassoc", "contract", "nsz", "arcp"}  # NaN and infinity keep their meaning
    options = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": fast_sums}
    return cast(Function, numba.njit(**options)(function))


def on_all_cores(
    work: Callable[[Any], Result], tasks: Iterable[Any], most: int = THREADS
) -> list[Result]:
    with ThreadPoolExecutor(min(most, THREADS)) as pool:
        return list(pool.map(work, tasks))


def in_blocks(work: Callable[[int, int], Result], count: int, blocks: int = 16) -> list[Result]:
    """`work(start, stop)` over consecutive blocks of `range(count)`, on all cores, in order."""
    edges = np.linspace(0, count, max(1, min(blocks, count)) + 1).astype(int).tolist()
    return on_all_cores(lambda block: work(*block), pairwise(edges))
