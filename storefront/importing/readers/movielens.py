"""MovieLens's films, tags and links. Its ratings are a plain table of ratings."""

from collections import Counter, defaultdict

from storefront.importing import kinds
from storefront.importing.batch import Batch
from storefront.importing.readers import native
from storefront.importing.records import FROM_EVENT, ProductRecord
from storefront.importing.sheet import Sheet

NO_GENRE = "(no genres listed)"
MAX_TAGS = 20


def movies(sheet: Sheet) -> Batch:
    batch = native.products(sheet)
    for film in batch.products:
        if NO_GENRE in film.get("categories", ()):
            film["categories"].remove(NO_GENRE)
    return batch


def tags(sheet: Sheet) -> Batch:
    """A film's commonest tags become an attribute, so they count as its words."""
    rows = sheet.read("product_id", "tag", product_id=kinds.ID, tag=kinds.Kind(str.lower))
    uses = defaultdict[str, Counter[str]](Counter)
    for _, film, tag in rows.iter_rows():
        uses[film][tag] += 1
    films = [
        _details(film, tags=", ".join(tag for tag, _ in used.most_common(MAX_TAGS)))
        for film, used in uses.items()
    ]
    return Batch(sheet.report, products=films)


def links(sheet: Sheet) -> Batch:
    rows = sheet.read("product_id", product_id=kinds.ID, imdb_id=kinds.ID, tmdb_id=kinds.ID)
    films = [_details(id_, imdb_id=imdb, tmdb_id=tmdb) for _, id_, imdb, tmdb in rows.iter_rows()]
    return Batch(sheet.report, products=films)


def _details(film: str, **attributes: str) -> ProductRecord:
    """They do not describe a film, so an unknown one is only named."""
    return {"product_id": film, "attributes": attributes, "source": FROM_EVENT}
