"""The native files, and the tables that any till or database gives."""

from storefront.importing.formats.base import Format

PRODUCT = (
    "product_id, SKU, StockCode, item_id, product code, item code, product number, item number, "
    "item no, article number, article no, part number, barcode, EAN, UPC, ASIN"
)
CUSTOMER = (
    "customer_id, user_id, customer no, customer number, customer code, client id, member id, "
    "member number, household id"
)
ORDER = (
    "order_id, InvoiceNo, invoice, invoice id, invoice number, order no, order number, "
    "transaction id, transaction no, receipt, receipt no, receipt number, receipt id, basket id, "
    "sale id, ticket no"
)
TIME = (
    "timestamp, InvoiceDate, order date, transaction date, sale date, purchase date, datetime, "
    "date, created at, event time, time"
)
QUANTITY = "quantity, qty, units, quantity ordered, qty sold"
EVENT = "event, event_type"
EMAIL = "email, email address, customer email"

PRODUCTS = Format(
    "products",
    "Products",
    {
        "product_id": PRODUCT,
        "name": "name, product name, title, item name",
        "description": "description",
        "categories": "categories, category",
        "price": "price, unit price",
        "cost": "cost",
        "stock": "stock",
        "active": "active",
        "image_url": "image_url",
        "url": "url",
        "aliases": "aliases",
        "also_under": "also_under",
        "empty_categories": "empty_categories",
        "ira_status": "ira_status",
        "ira_ids": "ira_ids",
        "ira_variants": "ira_variants",
    },
    required=("product_id", "name"),
    unless=f"{CUSTOMER}, {ORDER}, customer, customer email, visit_id, event+timestamp, order date, "
    "sale date, InvoiceDate, date+qty, date+quantity, timestamp+quantity",
)
# No attribute is exported under one of these names. An older store may hold one called `url`.
PRODUCT_COLUMNS = [field for field in PRODUCTS.fields if field != "url"]
CUSTOMERS = Format(
    "customers",
    "Customers",
    {
        "customer_id": CUSTOMER,
        "name": "name, customer name, full name",
        "email": EMAIL,
        "mail_consent": "mail_consent",
        "personalised": "personalised",
    },
    required=("customer_id",),
    unless=f"{PRODUCT}, {ORDER}, {EVENT}, {QUANTITY}, rating, request_id, item, product, "
    "item name, product name, movieId",
)
EVENTS = Format(
    "events",
    "Events",
    {
        "customer_id": f"{CUSTOMER}, customer, user",
        "product_id": PRODUCT,
        "event": EVENT,
        "timestamp": TIME,
        "value": "value, rating, event_value",
        "quantity": QUANTITY,
        "price": "price, unit price",
        "order_id": ORDER,
        "visit_id": "visit_id, session id, user session",
        "event_id": "event_id",
    },
    required=("product_id", "event"),
)
ORDER_LINES = Format(
    "order-lines",
    "Order lines",
    {
        "product_id": f"{PRODUCT}, item, product, product name, item name, description",
        "order_id": f"{ORDER}, order, transaction",
        "customer_id": f"{CUSTOMER}, {EMAIL}, customer, user",
        "name": "product name, item name, description, item description, title, item, product",
        "quantity": QUANTITY,
        "price": "UnitPrice, price, item price, price each",
        "timestamp": TIME,
        "time": "time",
        "status": "order status, status, financial status, payment status, post status",
        "category": "category, product category",
        "country": "country",
    },
    required=("product_id",),
    with_any=("order_id", "customer_id", "timestamp+quantity"),
    unless=f"value, rating, event_value, {EVENT}, visit_id, event_id, movieId",
)
RATINGS = Format(
    "ratings",
    "Ratings",
    {
        "customer_id": f"{CUSTOMER}, customer, user",
        "product_id": f"movieId, {PRODUCT}, book id, ISBN, item, product",
        "value": "rating, stars, score, star rating, review score",
        "timestamp": TIME,
    },
    required=("customer_id", "product_id", "value"),
    unless=f"{ORDER}, {QUANTITY}",
)
