"""The order of "Newest": by a product's own year, then by when it joined the catalogue."""

import re

import numpy as np
from django.db.models.fields.json import KT

from recommender.arrays import Ints
from storefront.catalogue.models import Product
from storefront.serving.runtime.parts import Input, part
from storefront.serving.runtime.state import StoreState

STATED_YEAR = re.compile(r"\b([0-9]{3,4})\b")
YEAR_AFTER_NAME = re.compile(r"\(([0-9]{4})\)$")


@part(Input.CATALOGUE, Input.ENGINES)  # a changed attribute counts from the next rebuild
def newest_ranks(state: StoreState) -> Ints:
    """A product without a `year` attribute, or one after its name, has the year it was added."""
    names = state.catalogue.names
    years = np.zeros(len(names), int)
    products = Product.objects.filter(store=state.store, index__lt=len(names))
    rows = products.values_list(
        "index", "created_at", KT("attributes__year"), KT("attributes__Year")
    )
    for index, added, year, capitalised in rows:
        found = STATED_YEAR.search(str(year or capitalised)) or YEAR_AFTER_NAME.search(names[index])
        years[index] = int(found[1]) if found else added.year
    return np.argsort(np.argsort(years, kind="stable")[::-1])
