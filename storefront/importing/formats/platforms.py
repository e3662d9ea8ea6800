"""The exports of MovieLens, Shopify, Square and Etsy, and Google's feeds."""

from storefront.importing.formats.base import Format
from storefront.importing.formats.generic import PRODUCT

OPTIONS = {
    f"option{n}{part}": f"Option{n} {header}"
    for n in "123"
    for part, header in (("_name", "Name"), ("", "Value"))
}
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
        "category": "Product category, Standardized Product Type, Standard Product Type",
        "type": "Type, Custom Product Type",
        "tags": "Tags",
        "vendor": "Vendor",
        "published": "Published, Published on online store",
        "status": "Status",
        **OPTIONS,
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
    signs="Variant SKU, Variant Price, Body (HTML), Variant Inventory Qty",
)
SHOPIFY_INVENTORY = Format(
    "shopify-inventory",
    "Shopify inventory",
    {
        "product_id": "Handle",
        **OPTIONS,
        "sku": "SKU",
        "location": "Location",
        "stock": "Available (not editable), Available, On hand (current), On hand",
        "last_detail": "COO, HS Code",  # in the other layout, a column for each location follows
    },
    required=("product_id",),
    with_any=("location", "last_detail"),
    unless="Variant Price, Price, product_id",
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
        "status": "Financial Status, Payment status",
        "cancelled": "Cancelled at",
        "total": "Total",
        "refunded": "Refunded Amount",
        "currency": "Currency",
    },
    required=("order_id", "line_name"),
    signs="Lineitem name, Lineitem quantity, Lineitem sku, Lineitem price",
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
GOOGLE_FEED = Format(
    "google-feed",
    "Google Merchant products",
    {
        "product_id": "id",
        "name": "title",
        "description": "description",
        "group": "item_group_id",
        "url": "link",
        "image_url": "image_link",
        "availability": "availability",
        "price": "price",
        "sale_price": "sale_price",
        "sale_days": "sale_price_effective_date",
        "cost": "cost_of_goods_sold",
        "type": "product_type",
        "category": "google_product_category",
        **{name: name for name in ("brand", "color", "size", "material", "pattern")},
    },
    required=("product_id", "name"),
    with_any=("url", "image_url", "availability+price", "group"),
    unless="product_id, Handle",
    signs="image_link+availability",
)
SQUARE = Format(
    "square-sales",
    "Square item sales",
    {
        "product_id": "Item",
        "name": "Item",
        "order_id": "Transaction ID",
        "customer_id": "Customer ID",
        "quantity": "Qty",
        "total": "Gross Sales, Product Sales",
        "timestamp": "Date",
        "time": "Time",
        "zone": "Time Zone",
        "category": "Category",
    },
    required=("product_id", "order_id", "quantity", "total"),
    signs="Price Point Name, Modifiers Applied",
)
ETSY = Format(
    "etsy-sales",
    "Etsy sold items",
    {
        "product_id": "Listing ID",
        "name": "Item Name",
        "order_id": "Order ID",
        "customer_id": "Buyer, Buyer User ID",
        "quantity": "Quantity",
        "price": "Price",
        "timestamp": "Sale Date",
        "currency": "Currency",
    },
    required=("product_id", "order_id"),
    signs="Sale Date+Buyer, Sale Date+Buyer User ID",
)
# Catalogues that a plain reading would get wrong, by their own headers.
UNREAD = {
    "Magento": "store_view_code, attribute_set_code, product_online, product_websites, "
    "_attribute_set, is_in_stock+qty",
    "PrestaShop": "Active (0/1), Price tax excluded, Price tax included, Price (tax excl.), "
    "Price (tax incl.), Tax rules ID, Base price+Final price, id_product",
}
