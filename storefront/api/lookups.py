"""From a caller's names to rows, or to a refusal that names the field."""

from collections import Counter

from django.core.exceptions import ValidationError

from storefront.api.errors import not_found
from storefront.serving.runtime.state import StoreState


def product_pk(state: StoreState, product_id: str, field: str = "product_id") -> int:
    if not (found := state.shelf.pks_of([product_id])):
        raise not_found(field, "product", product_id)
    return found[0]


def category_pk(state: StoreState, name: str) -> int:
    """By its path in any letter case, or by its own name where no other category has that."""
    if not (pk := state.held(_read_categories).get(_steps(name))):
        hint = "Give its whole path, such as 'Books > Crime'."
        raise ValidationError({"context": f"No one category is called {name!r}. {hint}"})
    return state.held(_read_paths).get(name, pk)


def _steps(path: str) -> tuple[str, ...]:
    return tuple(step.strip() for step in path.casefold().split(">"))


def _read_paths(state: StoreState) -> dict[str, int]:
    return dict(zip(state.shelf.lattice.paths, state.shelf.category_pks.tolist(), strict=True))


def _read_categories(state: StoreState) -> dict[tuple[str, ...], int]:
    pks = {_steps(path): pk for path, pk in state.held(_read_paths).items()}
    uses = Counter(steps[-1] for steps in pks)
    return {steps[-1:]: pk for steps, pk in pks.items() if uses[steps[-1]] == 1} | pks
