"""WooCommerce's exports. It translates the headers of its products, but not their values."""

from storefront.importing.formats.base import Format

# English, then French, German and Spanish.
WOOCOMMERCE = Format(
    "woocommerce-products",
    "WooCommerce products",
    {
        "product_id": "ID",
        "type": "Type, Typ, Tipo",
        "name": "Name, Nom, Nombre",
        "sku": "SKU, UGS, Artikelnummer",
        "parent": "Parent, Übergeordnetes Produkt, Superior",
        "description": "Description, Beschreibung, Descripción",
        "summary": "Short description, Description courte, Kurzbeschreibung, Descripción corta",
        "published": "Published, Publié, Veröffentlicht, Publicado",
        "visibility": "Visibility in catalog, Visibility in catalogue, Visibilité dans le "
        "catalogue, Sichtbarkeit im Katalog, Katalogsichtbarkeit, Visibilidad en el catálogo",
        "in_stock": "In stock?, En stock ?, Vorrätig?, ¿En inventario?, ¿Existencias?",
        "stock": "Stock, Bestand, Lager, Lagerbestand, Inventario",
        "backorders": "Backorders allowed?, Autoriser les commandes de produits en rupture ?, "
        "Lieferrückstande erlaubt?, Lieferrückstände erlaubt?, Rückstände erlaubt?, "
        "¿Permitir reservas de productos agotados?",
        "sale_price": "Sale price, Tarif promo, Angebotspreis, Precio rebajado",
        "sale_starts": "Date sale price starts, Date de début de promo, "
        "Datum an dem Angebotspreis beginnt, Datum an dem der Angebotspreis beginnt, "
        "Día en que empieza el precio rebajado",
        "sale_ends": "Date sale price ends, Date de fin de promo, "
        "Datum an dem Angebotspreis endet, Datum an dem der Angebotspreis endet, "
        "Día en que termina el precio rebajado",
        "price": "Regular price, Tarif régulier, Regulärer Preis, Precio normal",
        "categories": "Categories, Catégories, Kategorien, Categorías",
        "tags": "Tags, Étiquettes, Schlagwörter, Etiquetas",
        "images": "Images, Bilder, Imágenes",
        "brand": "Brands, Marques, Marken, Marcas",
        "members": "Grouped products, Groupes de produits, Gruppierte Produkte, "
        "Productos agrupados",
        "url": "External URL, URL externe, Externe URL, URL externa",
    },
    required=("product_id", "name"),
    with_any=("price", "sale_price+type", "published+type", "in_stock+type"),
    unless="product_id",
    signs="Visibility in catalog, Backorders allowed?, Date sale price starts, Regular price",
)
WOOCOMMERCE_ORDERS = Format(
    "woocommerce-orders",
    "WooCommerce orders",
    {
        "order_id": "Order Number, Order ID",
        "status": "Order Status, Status",
        "timestamp": "Order Date, Date",
        "email": "Email (Billing), Billing email, Billing Email Address, Customer email",
        "product_id": "Product Id, item_product_id",
        "variant_id": "Variation Id, item_variation_id",
        "sku": "SKU, item_sku, Product SKU",
        "line_name": "Item Name, Product Name, Name",
        "quantity": "Quantity (- Refund), Quantity, item_quantity, Qty",
        "price": "Item Cost, Item Price, Price",
        "total": "item_total, Order Line Total",
        "currency": "Currency, Order Currency",
    },
    required=("order_id", "line_name"),
    with_any=("status+email+variant_id",),
    signs="Email (Billing), Quantity (- Refund), Order Number+Item Cost, billing_email+item_name",
)
