"""The exports of MovieLens, Shopify and WooCommerce."""

from storefront.importing.formats.base import Format
from storefront.importing.formats.generic import PRODUCT

MOVIES = Format(
    "movielens-movies",
    "MovieLens films",
    {"product_id": "movieId", "name": "title", "categories": "genres"},
    required=("product_id", "name"),
    unless="userId",
)
MOVIE_TAGS = Format(
    "movielens-tags",
    "MovieLens tags",
    {"product_id": "movieId", "tag": "tag"},
    required=("product_id", "tag"),
)
MOVIE_LINKS = Format(
    "movielens-links",
    "MovieLens links",
    {"product_id": "movieId", "imdb_id": "imdbId", "tmdb_id": "tmdbId"},
    required=("product_id", "imdb_id"),
)
SHOPIFY_PRODUCTS = Format(
    "shopify-products",
    "Shopify products",
    {
        "product_id": "Handle, URL handle",
        "name": "Title",
        "description": "Body (HTML), Description",
        "category": "Product category",
        "type": "Type",
        "tags": "Tags",
        "vendor": "Vendor",
        "published": "Published, Published on online store",
        "status": "Status",
        "option": "Option1 Value",
        "sku": "Variant SKU, SKU",
        "price": "Variant Price, Price",
        "cost": "Cost per item",
        "tracker": "Variant Inventory Tracker, Inventory tracker",
        "stock": "Variant Inventory Qty, Inventory quantity",
        "policy": "Variant Inventory Policy, Continue selling when out of stock, Inventory policy",
        "image_url": "Image Src, Product image URL",
    },
    required=("product_id", "name"),
    unless="product_id",
)
SHOPIFY_ORDERS = Format(
    "shopify-orders",
    "Shopify orders",
    {
        "order_id": "Name",
        "line_name": "Lineitem name",
        "sku": "Lineitem sku",
        "quantity": "Lineitem quantity",
        "price": "Lineitem price",
        "email": "Email",
        "mail_consent": "Accepts Marketing",
        "timestamp": "Created at",
        "status": "Financial Status",
        "cancelled": "Cancelled at",
        "total": "Total",
        "refunded": "Refunded Amount",
        "currency": "Currency",
    },
    required=("order_id", "line_name"),
)
SHOPIFY_CUSTOMERS = Format(
    "shopify-customers",
    "Shopify customers",
    {
        "email": "Email",
        "first_name": "First Name",
        "last_name": "Last Name",
        "mail_consent": "Accepts Email Marketing, Accepts Marketing",
        "tags": "Tags",
    },
    required=("email",),
    with_any=("mail_consent+first_name", "mail_consent+last_name", "mail_consent+tags"),
    unless=f"{PRODUCT}, Lineitem quantity",
)
WOOCOMMERCE = Format(
    "woocommerce-products",
    "WooCommerce products",
    {
        "product_id": "ID",
        "type": "Type",
        "name": "Name",
        "sku": "SKU",
        "parent": "Parent",
        "description": "Description",
        "summary": "Short description",
        "published": "Published",
        "visibility": "Visibility in catalog, Visibility in catalogue",
        "in_stock": "In stock?",
        "stock": "Stock",
        "backorders": "Backorders allowed?",
        "sale_price": "Sale price",
        "price": "Regular price",
        "categories": "Categories",
        "tags": "Tags",
        "images": "Images",
    },
    required=("product_id", "type", "name"),
    with_any=("price", "published", "in_stock"),
)
