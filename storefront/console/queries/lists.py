"""The promotion lists of the report's Figure 2: one for each top category, headed by ALL."""

from dataclasses import dataclass

import numpy as np

from recommender.arrays import NO_INTS, Ints, ints, row, top
from storefront.serving.runtime.state import StoreState

ALL = "|all"  # no id holds a bar
MAX_LISTS = 24
MAX_LISTED = 800


@dataclass(frozen=True)
class Shortlist:
    name: str  # of its form field
    title: str
    members: Ints  # shelf places
    listed: Ints  # the most chosen of them, which the page has room for


@dataclass(frozen=True)
class Marked:
    """A list, and what is selected in it."""

    shortlist: Shortlist
    everything: bool
    chosen: Ints

    @property
    def places(self) -> Ints:
        return self.shortlist.members if self.everything else self.chosen

    def options(self, state: StoreState) -> list[tuple[str, str, bool]]:
        """Name, id and whether it is selected."""
        shelf, chosen = state.shelf, set(self.chosen.tolist())
        places = chosen.union(self.shortlist.listed.tolist())
        options = [(shelf.names[place], shelf.ids[place], place in chosen) for place in places]
        return sorted(options, key=lambda option: (option[0].casefold(), option[1]))


def shortlists(state: StoreState) -> list[Shortlist]:
    """The largest top categories, and a last list of whatever they leave out."""
    shelf, lattice = state.shelf, state.shelf.lattice
    tops = np.flatnonzero(np.diff(lattice.parents.indptr) == 0)
    tops = tops[top(np.diff(lattice.category_products.indptr)[tops], MAX_LISTS)]
    members = lattice.category_products[tops]
    alone = np.bincount(members.indices, minlength=len(shelf)) == 1
    tops = tops[np.argsort(members @ alone == 0, kind="stable")]  # cross-cutting ones go last
    groups = [
        (str(shelf.category_pks[at]), lattice.paths[at], row(lattice.category_products, at)[0])
        for at in tops.tolist()
    ]
    rest = np.setdiff1d(np.arange(len(shelf)), lattice.products_in(tops))
    groups.append(("other", "Other products" if groups else "Products", ints(rest)))
    groups = [(key, title, held[shelf.offered[held]]) for key, title, held in groups]
    groups = [group for group in groups if len(group[2])]
    events = state.frame.to_shelf[state.frame.data.events.product] if state.frame else NO_INTS
    counts = np.bincount(events[events >= 0], minlength=len(shelf))
    return [
        Shortlist(f"list-{key}", title, held, held[top(counts[held], MAX_LISTED // len(groups))])
        for key, title, held in groups
    ]
