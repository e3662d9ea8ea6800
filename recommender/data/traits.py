"""Each product's category, price and place among the product codes, as plain numbers."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from recommender.arrays import Floats, Ints, Mask, Sparse, compact, ints, row_numbers
from recommender.data.catalogue import Catalogue

DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class ProductTraits:
    category: Ints  # the narrowest; the number after the last category stands for none
    department: Ints  # the widest that does not hold nearly everything
    has_category: Mask
    log_price: Floats  # relative to the median; 0 where unknown
    has_price: Mask
    code_rank: Ints  # shops give neighbouring codes to the products of one range

    @classmethod
    def of(cls, catalogue: Catalogue) -> Self:
        lattice, price = catalogue.lattice, catalogue.price
        sizes = np.diff(lattice.category_products.indptr)
        category = _best_category(lattice.product_categories, -sizes)
        width = np.where(sizes > 0.9 * np.count_nonzero(category < len(sizes)), 0, sizes)
        department = _best_category(compact(lattice.category_products.T), width)
        priced, log_price = price > 0, np.zeros(len(price), np.float32)
        if priced.any():
            log_price[priced] = np.log(price[priced] / np.median(price[priced]))
        codes = [DIGITS.sub(lambda digits: digits[0].zfill(20), code) for code in catalogue.ids]
        code_rank = ints(np.argsort(sorted(range(len(codes)), key=codes.__getitem__)))
        return cls(category, department, category < len(sizes), log_price, priced, code_rank)


def _best_category(listed: Sparse, merit: Ints) -> Ints:
    """For each row of products × categories, the listed category of the highest merit."""
    best_last = np.argsort(merit[listed.indices], kind="stable")
    category = np.full(listed.shape[0], len(merit), np.int32)
    category[row_numbers(listed)[best_last]] = listed.indices[best_last]
    return category
