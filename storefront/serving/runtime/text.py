"""The word index of the live catalogue, for search, keywords and products that no engine knows."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from recommender.arrays import Ints, row
from recommender.data.words import NO_WORDS, Words
from storefront.catalogue.models import Product
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.snapshots import TextVersion


@dataclass(frozen=True)
class TextIndex:
    words: Words
    version: TextVersion

    def is_current(self, catalogue: CatalogueIndex, product_revision: int) -> bool:
        same_categories = self.version.catalogue_revision == catalogue.revision
        return same_categories and self.version.product_revision >= product_revision

    def updated(self, store_pk: int, catalogue: CatalogueIndex, revision: int) -> "TextIndex":
        """Reads the products that changed, and indexes again those whose text did."""
        old, size = self.version, max(len(catalogue), len(self.version.checksums))
        after = old.product_revision if old.catalogue_revision == catalogue.revision else -1
        checksums: Ints = np.pad(old.checksums, (0, size - len(old.checksums)))
        changed = {}
        for index, text in _texts(store_pk, catalogue, after):
            if (checksum := zlib.crc32(text.encode())) != checksums[index]:
                checksums[index], changed[index] = checksum, text
        same = not changed and size == len(old.checksums)
        words = self.words if same else self.words.replaced(changed, size)
        return TextIndex(words, TextVersion(catalogue.revision, revision, checksums))


NO_TEXT = TextIndex(NO_WORDS, TextVersion(-1, -1, np.empty(0, np.uint32)))


def _texts(store_pk: int, catalogue: CatalogueIndex, after: int) -> Iterator[tuple[int, str]]:
    """The name counts twice."""
    changed = Product.objects.filter(store=store_pk, revision__gt=after, index__lt=len(catalogue))
    lattice = catalogue.lattice
    for index, name, description, attributes in changed.values_list(
        "index", "name", "description", "attributes"
    ):
        paths = (lattice.paths[each] for each in row(lattice.product_categories, index)[0])
        yield index, " ".join([name, name, description, *map(str, attributes.values()), *paths])
