"""One reader for each of `formats.FORMATS`."""

from collections.abc import Callable

from storefront.importing.batch import Batch
from storefront.importing.formats import generic, platforms
from storefront.importing.formats.woocommerce import WOOCOMMERCE, WOOCOMMERCE_ORDERS
from storefront.importing.readers import feed, movielens, native, order_lines, shopify, woocommerce
from storefront.importing.sheet import Sheet

READERS: dict[str, Callable[[Sheet], Batch]] = {
    generic.PRODUCTS.name: native.products,
    generic.CUSTOMERS.name: native.customers,
    generic.EVENTS.name: native.events,
    generic.RATINGS.name: native.ratings,
    generic.ORDER_LINES.name: order_lines.order_lines,
    platforms.MOVIES.name: movielens.movies,
    platforms.MOVIE_TAGS.name: movielens.tags,
    platforms.MOVIE_LINKS.name: movielens.links,
    platforms.SHOPIFY_PRODUCTS.name: shopify.products,
    platforms.SHOPIFY_ORDERS.name: shopify.orders,
    platforms.SHOPIFY_CUSTOMERS.name: shopify.customers,
    platforms.SHOPIFY_INVENTORY.name: shopify.inventory,
    platforms.GOOGLE_FEED.name: feed.products,
    platforms.SQUARE.name: order_lines.square,
    platforms.ETSY.name: order_lines.etsy,
    WOOCOMMERCE.name: woocommerce.products,
    WOOCOMMERCE_ORDERS.name: woocommerce.orders,
}
