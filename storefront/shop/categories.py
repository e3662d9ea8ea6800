"""A store's categories as a tree for the shop. Its lists leave out those with nothing on offer."""

from dataclasses import dataclass, field

import numpy as np

from recommender.arrays import NO_INTS, Ints, Mask, row
from storefront.catalogue.models import PATH_SEPARATOR
from storefront.serving.runtime.catalogue import CatalogueIndex


@dataclass(eq=False)
class CategoryNode:
    pk: int
    number: int  # in the lattice
    path: str
    size: int
    url: str
    children: list["CategoryNode"] = field(default_factory=list)

    @property
    def name(self) -> str:
        return last_name(self.path)


def last_name(path: str) -> str:
    return path.rpartition(PATH_SEPARATOR)[2]


class CategoryTree:
    def __init__(self, catalogue: CatalogueIndex, offered: Mask, base_url: str) -> None:
        self.catalogue, self.offered = catalogue, offered
        lattice = catalogue.lattice
        sizes = (lattice.category_products @ offered.astype(int)).astype(int).tolist()
        self.numbered = [
            CategoryNode(pk, number, lattice.paths[number], sizes[number], f"{base_url}{pk}/")
            for number, pk in enumerate(catalogue.category_pks.tolist())
        ]
        self.by_pk = {category.pk: category for category in self.numbered}
        self.by_path = {category.path: category for category in self.numbered}
        self.non_empty = sorted(
            (category for category in self.numbered if category.size),
            key=lambda a: (-a.size, a.path),
        )
        self.departments = list[CategoryNode]()
        for category in self.non_empty:
            parents = row(lattice.parents, category.number)[0].tolist()
            for siblings in [self.numbered[p].children for p in parents] or [self.departments]:
                siblings.append(category)
        # A department that only regroups the products of others, such as Gifts, goes last.
        members = [self.products(department) for department in self.departments]
        homes = np.bincount(np.concatenate([NO_INTS, *members]))
        self.regrouping = {
            department
            for department, products in zip(self.departments, members, strict=True)
            if homes[products].min() > 1
        }
        self.departments.sort(key=self.regrouping.__contains__)

    def trail(self, category: CategoryNode) -> list[CategoryNode]:
        """The breadcrumbs: from the category's department down to itself."""
        above = self.by_path.get(category.path.rpartition(PATH_SEPARATOR)[0])
        return [*self.trail(above), category] if above else [category]

    def of_product(self, product: int) -> list[CategoryNode]:
        """The categories that list a product, the most specific first."""
        listing = row(self.catalogue.lattice.product_categories, product)[0].tolist()
        trails = [self.trail(self.numbered[number]) for number in listing]
        trails.sort(key=lambda trail: (trail[0] in self.regrouping, -len(trail)))
        return [trail[-1] for trail in trails]

    def products(self, category: CategoryNode) -> Ints:
        products = row(self.catalogue.lattice.category_products, category.number)[0]
        return products[self.offered[products]]
