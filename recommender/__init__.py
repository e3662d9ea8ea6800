"""The mathematics of IRA Storefront. It never imports Django.

`fit`, `load` and `evaluate` run the engines on data frames. See docs/library.md.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recommender.library.api import Model, evaluate, fit, load

__all__ = ["Model", "evaluate", "fit", "load"]


def __getattr__(name: str) -> Any:
    """Imports the engines on first use, so that commands which need none start quickly."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("recommender.library.api"), name)
