"""One reader for each of `formats.FORMATS`."""

from collections.abc import Callable

from storefront.importing import formats
from storefront.importing.batch import Batch
from storefront.importing.readers import movielens, native, order_lines, shopify, woocommerce
from storefront.importing.sheet import Sheet

READERS: dict[str, Callable[[Sheet], Batch]] = {
    formats.PRODUCTS.name: native.products,
    formats.CUSTOMERS.name: native.customers,
    formats.EVENTS.name: native.events,
    formats.RATINGS.name: native.ratings,
    formats.ORDER_LINES.name: order_lines.order_lines,
    formats.MOVIES.name: movielens.movies,
    formats.MOVIE_TAGS.name: movielens.tags,
    formats.MOVIE_LINKS.name: movielens.links,
    formats.SHOPIFY_PRODUCTS.name: shopify.products,
    formats.SHOPIFY_ORDERS.name: shopify.orders,
    formats.SHOPIFY_CUSTOMERS.name: shopify.customers,
    formats.WOOCOMMERCE.name: woocommerce.products,
}
