"""One reader for each of `formats.FORMATS`."""

from collections.abc import Callable

from storefront.importing import formats
from storefront.importing.batch import Batch
from storefront.importing.readers import native
from storefront.importing.sheet import Sheet

READERS: dict[str, Callable[[Sheet], Batch]] = {
    formats.PRODUCTS.name: native.products,
    formats.CUSTOMERS.name: native.customers,
    formats.EVENTS.name: native.events,
    formats.RATINGS.name: native.ratings,
}
