"""Finds a category by the name that a caller gives it."""

from collections import Counter

from django.core.exceptions import ValidationError

from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState


def find_category(state: StoreState, name: str) -> int | None:
    """Its primary key: by its path in any letter case, or by its own name if that is unique."""
    return _by_path(state).get(name) or _by_steps(state).get(_steps(name))


def category_pk(state: StoreState, name: str, field: str) -> int:
    """Raises `ValidationError` for the caller's field."""
    if pk := find_category(state, name):
        return pk
    hint = "Give its whole path, such as 'Books > Crime'."
    raise ValidationError({field: f"No one category is called {name!r}. {hint}"})


def _steps(path: str) -> tuple[str, ...]:
    return tuple(step.strip() for step in path.casefold().split(">"))


@part(Input.CATALOGUE)
def _by_path(state: StoreState) -> dict[str, int]:
    return dict(
        zip(state.catalogue.category_paths, state.catalogue.category_pks.tolist(), strict=True)
    )


@part(Input.CATALOGUE)
def _by_steps(state: StoreState) -> dict[tuple[str, ...], int]:
    pks = {_steps(path): pk for path, pk in _by_path(state).items()}
    uses = Counter(steps[-1] for steps in pks)
    return {steps[-1:]: pk for steps, pk in pks.items() if uses[steps[-1]] == 1} | pks
