"""From a caller's names to rows, or to a refusal that names the field."""

from collections import Counter

from django.core.exceptions import ValidationError

from storefront.api.errors import not_found
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState


def product_index(state: StoreState, product_id: str, field: str = "product_id") -> int:
    index = state.catalogue.by_id.get(product_id)
    if index is None or state.availability.archived[index]:
        raise not_found(field, "product", product_id)
    return index


def category_pk(state: StoreState, name: str) -> int:
    """By its path in any letter case, or by its own name where no other category has that."""
    if not (pk := _by_steps(state).get(_steps(name))):
        hint = "Give its whole path, such as 'Books > Crime'."
        raise ValidationError({"context": f"No one category is called {name!r}. {hint}"})
    return _by_path(state).get(name, pk)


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
