"""The promotion lists of the report's Figure 2: one for each top category, headed by ALL."""

from dataclasses import dataclass

import numpy as np

from recommender.arrays import NO_INTS, Ints, ints, row, top
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

ALL = "|all"  # no id holds a bar
MAX_LISTS = 24
MAX_LISTED = 800


@dataclass(frozen=True)
class Shortlist:
    name: str  # of its form field
    title: str
    members: Ints
    listed: Ints  # the most chosen of them, which the page has room for


@dataclass(frozen=True)
class Marked:
    """A list, and what is selected in it."""

    shortlist: Shortlist
    everything: bool
    chosen: Ints

    @property
    def products(self) -> Ints:
        return self.shortlist.members if self.everything else self.chosen

    def options(self, state: StoreState) -> list[tuple[str, str, bool]]:
        """Name, id and whether it is selected."""
        catalogue, chosen = state.catalogue, set(self.chosen.tolist())
        products = chosen.union(self.shortlist.listed.tolist())
        options = [(catalogue.names[at], catalogue.ids[at], at in chosen) for at in products]
        return sorted(options, key=lambda option: (option[0].casefold(), option[1]))


@part(Input.CATALOGUE, Input.OFFERED, Input.ENGINES)
def shortlists(state: StoreState) -> list[Shortlist]:
    """The largest top categories, and a last list of whatever they leave out."""
    catalogue, lattice = state.catalogue, state.catalogue.lattice
    tops = np.flatnonzero(np.diff(lattice.parents.indptr) == 0)
    tops = tops[top(np.diff(lattice.category_products.indptr)[tops], MAX_LISTS)]
    members = lattice.category_products[tops]
    alone = np.bincount(members.indices, minlength=len(catalogue)) == 1
    tops = tops[np.argsort(members @ alone == 0, kind="stable")]  # cross-cutting ones go last
    groups = [
        (str(catalogue.category_pks[at]), lattice.paths[at], row(lattice.category_products, at)[0])
        for at in tops.tolist()
    ]
    rest = np.setdiff1d(np.arange(len(catalogue)), lattice.products_in(tops))
    groups.append(("other", "Other products" if groups else "Products", ints(rest)))
    groups = [(key, title, held[state.availability.offered[held]]) for key, title, held in groups]
    groups = [group for group in groups if len(group[2])]
    snapshot = state.engines.snapshot
    counts = np.bincount(
        snapshot.data.events.product if snapshot else NO_INTS, minlength=len(catalogue)
    )
    return [
        Shortlist(f"list-{key}", title, held, held[top(counts[held], MAX_LISTED // len(groups))])
        for key, title, held in groups
    ]
