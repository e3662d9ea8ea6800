"""The word index of the live catalogue, for search, keywords and products that no engine knows."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from recommender.arrays import NO_INTS, Ints, ints, row
from recommender.data.catalogue import product_text
from recommender.data.tokens import run_together
from recommender.data.words import Words
from storefront.catalogue.models import Product, Store
from storefront.serving.runtime.catalogue import CatalogueIndex
from storefront.serving.snapshots import TextVersion


@dataclass(frozen=True)
class TextIndex:
    """A stock or price update leaves every member but the version the same object."""

    words: Words
    version: TextVersion
    # For search alone, and as plain lists, which is what rapidfuzz compares quickly.
    names: list[str] = field(default_factory=list)  # the catalogue's own list
    titles: list[str] = field(default_factory=list)  # those names, run together
    title_lengths: Ints = field(default_factory=NO_INTS.view)
    forms: list[str] = field(default_factory=list)  # of `words`

    def is_current(self, store: Store, catalogue: CatalogueIndex, product_revision: int) -> bool:
        return (
            self.words.language == store.language
            and self.names is catalogue.names
            and self.version.catalogue_revision == catalogue.revision
            and self.version.product_revision >= product_revision
        )

    def updated(self, store: Store, catalogue: CatalogueIndex, revision: int) -> "TextIndex":
        """Reads the products that changed, and indexes again those whose text did."""
        if self.words.language != store.language:
            blank = TextIndex(Words.of([], store.language), NO_TEXT.version)
            return blank.updated(store, catalogue, revision)
        old, size = self.version, max(len(catalogue), len(self.version.checksums))
        after = old.product_revision if old.catalogue_revision == catalogue.revision else -1
        checksums: Ints = np.pad(old.checksums, (0, size - len(old.checksums)))
        changed = {}
        for index, text in _texts(store.pk, catalogue, after):
            if (checksum := zlib.crc32(text.encode())) != checksums[index]:
                checksums[index], changed[index] = checksum, text
        same = not changed and size == len(old.checksums)
        words = self.words if same else self.words.replaced(changed, size)
        forms = self.forms if same and self.forms else words.forms.tolist()
        version = TextVersion(catalogue.revision, revision, checksums)
        return TextIndex(words, version, catalogue.names, *self._titles(catalogue.names), forms)

    def _titles(self, names: list[str]) -> tuple[list[str], Ints]:
        if names is self.names:
            return self.titles, self.title_lengths
        known = dict(zip(self.names, self.titles, strict=True))
        titles = [known.get(name) or run_together(name) for name in names]
        return titles, ints(list(map(len, titles)))


NO_TEXT = TextIndex(Words.of([]), TextVersion(-1, -1, np.empty(0, np.uint32)))


def _texts(store_pk: int, catalogue: CatalogueIndex, after: int) -> Iterator[tuple[int, str]]:
    """The text of each product that changed after this revision."""
    changed = Product.objects.filter(store=store_pk, revision__gt=after, index__lt=len(catalogue))
    lattice = catalogue.lattice
    for index, name, brand, description, attributes in changed.values_list(
        "index", "name", "brand", "description", "attributes"
    ):
        paths = (lattice.paths[each] for each in row(lattice.product_categories, index)[0])
        yield index, product_text(name, brand, description, *attributes.values(), *paths)
