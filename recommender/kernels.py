"""Compiled loops: serial, free of the GIL, and spread over threads by the caller.

numba's own `parallel=True` is unsafe under fork and web threads.
"""

import hashlib
import os
import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from importlib.metadata import version
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import caching

Function = TypeVar("Function", bound=Callable[..., Any])
Result = TypeVar("Result")

THREADS = min(os.cpu_count() or 1, 8)
ROOT = Path(__file__).resolve().parent.parent
IMPORTS = re.compile(r"^\s*from (recommender[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


class CacheLocator(caching.UserProvidedCacheLocator):  # type: ignore[misc]
    """Keys a compiled kernel by the release, its source file and all that the file imports.

    numba looks at the kernel's own file only, yet compiles in other files' constants and kernels.
    """

    def get_source_stamp(self) -> tuple[str, str]:
        return _source_stamp(Path(self._py_file))


class UserCacheLocator(caching.UserWideCacheLocator):  # type: ignore[misc]
    """The same in the user's cache folder, for when NUMBA_CACHE_DIR is not set."""

    get_source_stamp = CacheLocator.get_source_stamp


@cache
def _source_stamp(file: Path) -> tuple[str, str]:
    files = [file]
    for each in files:  # it grows as it is walked
        files += [imported for imported in _imported_by(each) if imported not in files]
    sources = b"".join(each.read_bytes() for each in files)
    return version("ira-storefront"), hashlib.sha256(sources).hexdigest()


@cache
def _imported_by(file: Path) -> list[Path]:
    """The files of this package that the file imports from."""
    modules = [
        ROOT.joinpath(*package.split("."), name)
        for package, names in IMPORTS.findall(file.read_text("utf-8"))
        for name in ("", "__init__", *re.findall(r"\w+", names))
    ]
    return sorted({path for module in modules if (path := module.with_suffix(".py")).is_file()})


def kernel(function: Function) -> Function:
    """Compiles on first use, once for each set of argument types: keep dtypes fixed."""
    fast_sums = {"reassoc", "contract", "nsz", "arcp"}  # NaN and infinity keep their meaning
    options = {"nogil": True, "cache": True, "error_model": "numpy", "fastmath": fast_sums}
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.CacheLocator,{__name__}.UserCacheLocator"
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
