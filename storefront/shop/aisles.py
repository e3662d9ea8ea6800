"""The categories as a shopper meets them: only those with something on offer, largest first."""

from dataclasses import dataclass, field

import numpy as np

from recommender.arrays import NO_INTS, Ints, Mask, row
from storefront.catalogue.models import PATH_SEPARATOR
from storefront.serving.runtime.catalogue import CatalogueIndex


@dataclass(eq=False)
class Aisle:
    pk: int
    number: int  # in the lattice
    path: str
    size: int
    url: str
    children: list["Aisle"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return last_name(self.path)


def last_name(path: str) -> str:
    return path.rpartition(PATH_SEPARATOR)[2]


class Aisles:
    def __init__(self, catalogue: CatalogueIndex, offered: Mask, base_url: str) -> None:
        self.catalogue, self.offered = catalogue, offered
        lattice = catalogue.lattice
        sizes = (lattice.category_products @ offered.astype(int)).astype(int).tolist()
        self.numbered = [
            Aisle(pk, number, lattice.paths[number], sizes[number], f"{base_url}{pk}/")
            for number, pk in enumerate(catalogue.category_pks.tolist())
        ]
        self.by_pk = {aisle.pk: aisle for aisle in self.numbered}
        self.by_path = {aisle.path: aisle for aisle in self.numbered}
        self.stocked = sorted(
            (aisle for aisle in self.numbered if aisle.size), key=lambda a: (-a.size, a.path)
        )
        self.departments = list[Aisle]()
        for aisle in self.stocked:
            parents = row(lattice.parents, aisle.number)[0].tolist()
            for siblings in [self.numbered[p].children for p in parents] or [self.departments]:
                siblings.append(aisle)
        # A department that only regroups the products of others, such as Gifts, goes last.
        members = [self.products(department) for department in self.departments]
        homes = np.bincount(np.concatenate([NO_INTS, *members]))
        self.regrouping = {
            department
            for department, products in zip(self.departments, members, strict=True)
            if homes[products].min() > 1
        }
        self.departments.sort(key=self.regrouping.__contains__)

    def trail(self, aisle: Aisle) -> list[Aisle]:
        """From its department down to itself."""
        above = self.by_path.get(aisle.path.rpartition(PATH_SEPARATOR)[0])
        return [*self.trail(above), aisle] if above else [aisle]

    def of_product(self, product: int) -> list[Aisle]:
        """Those that list it, its likeliest home first."""
        listing = row(self.catalogue.lattice.product_categories, product)[0].tolist()
        trails = [self.trail(self.numbered[number]) for number in listing]
        trails.sort(key=lambda trail: (trail[0] in self.regrouping, -len(trail)))
        return [trail[-1] for trail in trails]

    def products(self, aisle: Aisle) -> Ints:
        products = row(self.catalogue.lattice.category_products, aisle.number)[0]
        return products[self.offered[products]]
