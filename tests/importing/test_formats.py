"""Each platform's export gives the store that its owner would expect."""

import pytest
from django.core.exceptions import ValidationError

from storefront.catalogue.models import Product, Store
from storefront.importing.charges import is_charge
from storefront.importing.formats import recognise
from storefront.importing.loading import load
from tests.importing.files import everything, loaded, offered, rows, skipped, source

pytestmark = pytest.mark.django_db

SHOPIFY_PRODUCTS = """\
Handle,Title,Body (HTML),Type,Tags,Published,Status,Option1 Value,Variant SKU,\
Variant Inventory Tracker,Variant Inventory Qty,Variant Inventory Policy,Variant Price,\
Cost per item,Image Src
teapot,Teapot,"<script>x()</script><p>Clay &amp;
gl<b>aze</b>.</p><p>1 l</p>",Tea,,true,active,Big,'0410,shopify,-3,deny,31.00,12.00,
teapot,,,,,,,Small,'0411,shopify,2,deny,24.00,9.00,https://example.com/teapot.jpg
teapot,,,,,,,,,,,,,,https://example.com/lid.jpg
sencha,Sencha - First Flush,,,"green, loose",TRUE,active,Default Title,,,0,deny,9.00,,
whisk,Whisk,,Tools,,true,active,Default Title,T-1,shopify,0,deny,14.00,,
scoop,Scoop,,Tools,,true,active,Default Title,T-1,shopify,0,continue,4.00,,
tin,Tin,,Tools,,false,active,Default Title,,,,,6.00,,
tray,Tray,,Tools,,true,draft,Default Title,,,,,16.00,,
"""
ORDERS = """\
Name,Email,Financial Status,Accepts Marketing,Currency,Total,Created at,Lineitem quantity,\
Lineitem name,Lineitem price,Lineitem sku,Billing Phone,Cancelled at,Refunded Amount
"""
SHOPIFY_ORDERS = f"""{ORDERS}\
#1,Tea@example.com,paid,yes,GBP,57.00,2025-03-02 09:00:00 +0100,2,Old name,24.00,0411,555,,0.00
#1,,,,,,,1,Sencha - First Flush,9.00,,,,
#2,tea@example.com,refunded,yes,GBP,20.00,2025-03-03 09:00:00 +0100,1,Whisk,14.00,T-1,,,20.00
#2,,,,,,,1,Tin,6.00,,,,
#3,,paid,no,GBP,35.00,2025-03-04 09:00:00 +0100,1,Teapot - Big,31.00,,,,0.00
#3,,,,,,,1,Scoop,4.00,T-1,,,
#4,,paid,no,GBP,6.00,2025-03-04 10:00:00 +0100,1,Tin,6.00,,,2025-03-05 10:00:00 +0100,0.00
"""
WOOCOMMERCE = """\ufeff\
ID,Type,SKU,Name,Published,Visibility in catalog,Description,In stock?,Stock,Sale price,\
Regular price,Categories,Parent
7,variable,apron,Apron,1,visible,Canvas.\\nTwo pockets.,1,,,,"Wear > Aprons, Pots\\, pans",
8,variation,apron-m,Apron - M,1,visible,,0,,"15,50","20,00",,apron
9,variation,,Apron - L,1,visible,,backorder,-2,,"21,00",,id:7
10,"simple, virtual",class,Bread &amp; Butter,1,visible,,1,4,,"60,00",Classes,
11,simple,,Draft,-1,visible,,1,,,"5,00",,
12,simple,,Secret,1,hidden,,1,,,"5,00",,
13,simple,,Gone,1,visible,,0,,,"5,00",,
"""
TILL = """\
Takings, May 2025;;;;;;
;;;;;;
Receipt No;Invoice Date;Customer ID;SKU;Description;QTY;Unit Price
71;02/05/2025 08:05;4.0;00710;Pâté en croûte;2;6,50
71;02/05/2025 08:05;4.0;b7;Éclair;3;2,10
;;;;;;
72;19/05/2025 12:30;;00710;PATE (damaged);1;5,00
72;19/05/2025 12:30;;B7;Éclair;1;2,10
73;20/05/2025 16:40;5.0;00900;Wedding cake;1;1.180,00
73;20/05/2025 16:40;5.0;00710;Pâté en croûte;1;6,90
73;20/05/2025 16:40;5.0;B7;Éclair;1;0,00
73;20/05/2025 16:40;5.0;B7;Éclair;1;2,10
73;20/05/2025 16:40;5.0;DEL;Next Day Delivery;1;9,00
C74;21/05/2025 10:05;4.0;B7;Éclair;-1;2,10
""".encode("cp1252")


def test_shopify_variants_make_one_product():
    loaded(SHOPIFY_PRODUCTS)
    columns = "description", "price", "cost", "stock", "aliases", "image_url"
    assert rows("products", *columns)[0] == (
        *("Clay & glaze. 1 l", "24.00", "9.00", "2", "0410|0411"),
        "https://example.com/teapot.jpg",
    )
    assert rows("products", "categories")[:2] == ["Tea", "green|loose"]
    assert offered() == {"teapot", "sencha", "scoop"}


def test_shopify_newer_headers_are_read_alike():
    loaded(
        "Title,URL handle,Description,Product category,Type,Published on online store,SKU,Price,"
        "Inventory tracker,Inventory quantity,Continue selling when out of stock\n"
        "Cup,cup,<p>Thin</p>,Home > Kitchen,Cups,TRUE,C1,5.00,shopify,0,deny\n"
    )
    columns = "product_id", "description", "categories", "price", "stock"
    assert rows("products", *columns) == [("cup", "Thin", "Home > Kitchen", "5.00", "0")]


def test_shopify_orders_find_their_products_whichever_file_comes_first():
    report = loaded(SHOPIFY_ORDERS, SHOPIFY_PRODUCTS)
    assert rows("events", "order_id", "customer_id", "product_id", "timestamp") == [
        ("#1", "tea@example.com", "teapot", "2025-03-02T08:00:00Z"),
        ("#1", "tea@example.com", "sencha", "2025-03-02T08:00:00Z"),
        ("#3", "", "teapot", "2025-03-04T08:00:00Z"),
        ("#3", "", "scoop", "2025-03-04T08:00:00Z"),
    ]
    assert list(skipped(report)) == [4, 5, 8]
    assert rows("customers", "email", "mail_consent") == [("tea@example.com", "true")]
    assert Store.named("shop").currency == "GBP"
    assert "555" not in "".join(everything())


def test_a_shopify_line_that_fits_two_products_is_reported_and_an_unknown_one_is_hidden():
    lines = "#5,,paid,,,,,1,Bamboo thing,4.00,T-1,,,\n#5,,,,,,,1,Kettle - Iron,90.00,,,,\n"
    report = loaded(SHOPIFY_PRODUCTS, ORDERS + lines)
    assert skipped(report) == {2: "several products match its SKU and name"}
    assert rows("events", "product_id") == ["kettle-iron"]
    assert "kettle-iron" not in offered()


def test_a_shopify_order_refunded_since_the_last_export_is_removed():
    loaded(SHOPIFY_PRODUCTS, SHOPIFY_ORDERS)
    report = loaded(ORDERS + "#1,tea@example.com,refunded,yes,GBP,,,2,Old name,24.00,0411,,,\n")
    assert rows("events", "order_id") == ["#3", "#3"]
    assert report.counts["orders"]["removed"] == 1


def test_old_shopify_orders_do_not_give_back_consent():
    people = "First Name,Last Name,Email,Accepts Email Marketing,Tags,Phone\n"
    loaded(people + "Tea,Drinker,TEA@example.com,no,trade,555\n", SHOPIFY_PRODUCTS, SHOPIFY_ORDERS)
    loaded(SHOPIFY_ORDERS)
    assert rows("customers", "customer_id", "name", "mail_consent", "tags") == [
        ("tea@example.com", "Tea Drinker", "false", "trade")
    ]


def test_woocommerce_variations_make_one_product():
    loaded(WOOCOMMERCE)
    assert rows("products", "name", "description", "categories", "price", "aliases")[:2] == [
        ("Apron", "Canvas. Two pockets.", "Pots, pans|Wear > Aprons", "15.50", "apron|apron-m"),
        ("Bread & Butter", "", "Classes", "60.00", "class"),
    ]
    assert offered() == {"7", "10"}


def test_an_event_that_names_a_variants_sku_counts_for_the_product():
    report = loaded(SHOPIFY_PRODUCTS, "product_id,event\n0411,view\nT-1,view\n")
    assert rows("events", "product_id") == ["teapot"]
    assert skipped(report) == {3: "several products share this code"}


def test_a_till_export_gives_products_customers_and_orders():
    report = loaded(TILL, time_zone="Europe/Paris")
    assert rows("products", "product_id", "name", "price") == [
        ("00710", "Pâté en croûte", "6.50"),
        ("B7", "Éclair", "2.10"),
        ("00900", "Wedding cake", "1180.00"),
        ("DEL", "Next Day Delivery", "9.00"),
    ]
    assert rows("customers", "customer_id") == ["4", "5"]
    assert rows("events", "customer_id", "product_id", "quantity", "timestamp")[:3] == [
        ("4", "00710", "2", "2025-05-02T06:05:00Z"),
        ("4", "B7", "2", "2025-05-02T06:05:00Z"),
        ("", "00710", "1", "2025-05-19T10:30:00Z"),
    ]
    assert report.counts["orders"]["created"] == 3
    assert {row: reason[:8] for row, reason in skipped(report).items()} == {
        11: "no sale:",
        14: "a return",
    }


def test_postage_comes_in_hidden_and_showing_it_lasts():
    report = loaded(TILL)
    assert "DEL" not in offered()
    assert any("Next Day Delivery" in note for note in report.notes)
    Product.objects.update(active=True)
    loaded(TILL)
    assert "DEL" in offered()


def test_charges_are_told_from_goods_with_like_names():
    charges = ["POSTAGE", "Bank Charges", "Adjust bad debt", "Manual", "Gift Voucher £20", "P&P"]
    goods = ["Carriage clock", "Coffee mug", "Postage stamp album", "Owner's manual", "Bag", "Tea"]
    goods += ["Gift voucher holder", "Kiki's Delivery Service"]
    assert [name for name in charges + goods if is_charge("X1", name)] == charges


def test_order_lines_do_not_overrule_the_catalogue():
    loaded("product_id,name,price\nb7,Chocolate éclair,2.40\n", TILL)
    assert rows("products", "product_id", "name", "price")[0] == ("b7", "Chocolate éclair", "2.40")
    assert "B7" not in rows("products", "product_id")


def test_a_date_and_a_time_in_two_columns_are_joined():
    loaded("Date,Time,Transaction ID,Item,Qty,Customer ID\n5/14/25,3:05 PM,T1,Flat white,1,NULL\n")
    assert rows("events", "customer_id", "product_id", "timestamp") == [
        ("", "Flat white", "2025-05-14T15:05:00Z")
    ]


def test_interactions_with_other_common_names_are_events():
    loaded("USER_ID,ITEM_ID,TIMESTAMP,EVENT_TYPE\n1,a,1700000000,click\n1,a,1700000060,AddToCart\n")
    assert rows("events", "event") == ["view", "basket"]


def test_ratings_without_their_event_column_are_never_taken_for_purchases():
    with pytest.raises(ValidationError, match="no known format"):
        loaded("customer_id,product_id,value\n1,a,1\n")


def test_a_header_is_not_mistaken_for_a_format_that_it_resembles():
    formats = {
        "product_id,name,timestamp,email": "products",
        "product_id,name,event": "products",
        "product_id,name,event,timestamp": "events",
        "Date,SKU,Product name,Qty": "order-lines",
        "customer_id,item,date": "order-lines",
        "customer_id,name,email,accepts marketing": "customers",
        "Customer ID,First Name,Email,Accepts Email Marketing": "shopify-customers",
        "product_id,price,date": None,
        "customer_id,product_id,visit_id": None,
        "id,name,age": None,
    }
    told = {header: recognise(header.split(",")) for header in formats}
    assert {header: format and format.name for header, format in told.items()} == formats


def test_unknown_columns_can_be_mapped():
    columns = {"order_id": "Bon", "product_id": "Artikel", "quantity": "menge"}
    load("shop", [source("Bon;Artikel;Menge\n1;Brot;2\n", format="order-lines", columns=columns)])
    assert rows("events", "order_id", "product_id", "quantity") == [("1", "Brot", "2")]


def test_movielens_gives_genres_tags_and_its_own_scale():
    loaded(
        "userId,movieId,rating,timestamp\n1,5,0.5,1000000000\n1,6,4.0,1000000001\n",
        "userId,movieId,tag,timestamp\n1,5,slow,1\n1,5,Sea,2\n2,5,sea,3\n",
        'movieId,title,genres\n5,"Tide, The (2001)",Drama|War\n6,Untold,(no genres listed)\n',
    )
    assert rows("products", "name", "categories", "tags") == [
        ("Tide, The (2001)", "Drama|War", "sea, slow"),
        ("Untold", "", ""),
    ]
    assert Store.named("shop").scale == (0.5, 5)


def test_headerless_movielens_files_keep_their_first_row_and_their_accents():
    report = loaded(
        "0071::Été à Orléans (1931)::Drama\n".encode("latin-1"),
        "1::0071::0::1300000000\n2::0071::x::1300000000\n3::0071::9::1300000000\n",
    )
    assert rows("products", "product_id", "name") == [("0071", "Été à Orléans (1931)")]
    assert rows("events", "value") == ["0", "9"]
    assert list(skipped(report)) == [2]
    assert Store.named("shop").scale == (0, 10)
