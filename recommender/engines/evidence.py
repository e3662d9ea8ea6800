"""Evidence that is a sum of parts."""

from dataclasses import dataclass

from recommender.arrays import Floats, Ints, Sparse, top

MAX_PARTS = 6


@dataclass(frozen=True)
class Part:
    label: str
    product: int  # the product that this part stems from, or -1
    weight: float  # may be negative


@dataclass(frozen=True)
class Contributions:
    title: str
    parts: list[Part]  # largest first


def by_product(
    title: str, label: str, matrix: Sparse, sources: Ints, weights: Floats, product: int
) -> Contributions | None:
    """What each of the query's products gave to one, through a products × products matrix."""
    terms = matrix[sources][:, [product]].toarray().ravel() * weights
    largest = [at for at in top(terms, MAX_PARTS) if terms[at]]
    parts = [Part(label, int(sources[at]), float(terms[at])) for at in largest]
    return Contributions(title, parts) if parts else None
