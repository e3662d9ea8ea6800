"""A file is read as what it is, or stops with its cause and the option that settles it."""

import pytest
from django.core.exceptions import ValidationError

from storefront.catalogue.models import Store, Variant
from storefront.importing.loading import load
from storefront.importing.tables import Placing
from tests.importing.files import loaded, offered, rows, source

pytestmark = pytest.mark.django_db


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("sku,name,Qty on hand\na,A,0\n", "'Qty on hand' looks like stock.*--column stock="),
        ("sku,name,Published\na,A,no\n", "'Published' looks like a status"),
        ("sku,name,Stock Quantity (Main)\na,A,0\n", "looks like stock"),
        ("order_id,sku,quantity,price,Bill To\n1,a,1,2,Ann\n", "looks like a customer"),
        ("sku,name,Units left\na,A,0\n", "looks like stock"),
        ("sku,name,Listing Status\na,A,draft\n", "looks like a status"),
        ("sku,name,Inactive\na,A,yes\n", "looks like a status"),
        ("Invoice,SKU,Qty,Type\n1,a,1,Sale\n2,a,-1,Return\n3,a,1,Refund\n", "row 4 is 'Refund'"),
        ("Invoice,SKU,Status,Shipping\n1,a,paid,Cancelled\n", "'Shipping' looks like a status"),
        ("Invoice,SKU,Qty,Buyer ref\n1,a,1,7\n", "'Buyer ref' looks like a customer"),
        ("user_id,item_id,overall\n1,a,2\n", "looks like a rating.*--format ratings"),
        ("user_id,item_id,behavior_type\n1,a,pv\n", "a kind of event.*--format events"),
        ("Invoice,SKU,Qty,Status\n1,a,1,storniert\n", "'storniert', which may not be a sale"),
        ("Date,Description,Transaction No,Amount\n2025-01-01,Rent,1,-5\n", "not look like sales"),
        ("Name,Email,Lineitem quantity,Lineitem sku\n#1,,1,a\n", "Add 'Lineitem name'"),
        ("SKU,Name,Regular price\na,A,1\n", "Add 'ID'"),
        ("sku,store_view_code,name,price\na,,A,1\n", "Magento"),
        ("ID;Active (0/1);Name;Price tax excluded\n1;0;A;1\n", "PrestaShop"),
        ("ID,Rodzaj,Nazwa,Cena\n1,simple,A,1\n", "WooCommerce in another language"),
        ("7,rye,salt\n8,rye,oil,figs\n", "no header"),
        ("rye,salt,oil\nrye,oil\nsalt,figs\n", "no header"),
        ("Tag 3;;\nBeleg;Ware;Wert\n1;a;1,50\n2;b;2,50\n", "format: 'Beleg', 'Ware', 'Wert'"),
        ("<?xml version='1.0'?><rss><item>", "not sound XML"),
    ],
)
def test_a_file_that_would_be_misread_stops(content, cause):
    with pytest.raises(ValidationError, match=cause):
        loaded(content)
    assert not Store.objects.exists()


def test_a_store_remembers_how_a_header_was_mapped():
    file = "Kasse:Nord:Mai\nBeleg:Ware:Kunde\n{}:a:7\n".format
    layout = {"format": "order-lines", "columns": {"order_id": "Beleg", "product_id": "Ware"}}
    placing = Placing(separator=":", header_row=2)
    load("shop", [source(file(1), placing=placing, as_mapped=True, **layout)])
    load("shop", [source(file(2), placing=placing)])
    assert rows("events", "order_id") == ["1", "2"]


def test_woocommerce_offers_only_what_it_sells_at_todays_price():
    loaded(
        "ID,Typ,Name,Veröffentlicht,Sichtbarkeit im Katalog,Beschreibung,Angebotspreis,"
        'Regulärer Preis,"Datum, an dem Angebotspreis endet",Kategorien,Marken\n'
        '1,simple,Topf,1,visible,"[gallery ids=""4""] Rund [sic]",'
        "5,9,2020-01-01,Unkategorisiert,Ofen\n"
        "2,simple,Pfanne,1,search,,5,9,2999-01-01,,\n3,simple,Deckel,1,visible,,,,,,\n"
    )
    assert rows("products", "price", "description", "categories", "brand") == [
        *[("9.00", "Rund [sic]", "", "Ofen"), ("5.00", "", "", ""), ("", "", "", "")]
    ]
    assert offered() == {"1"}


@pytest.mark.parametrize(
    ("content", "sale"),
    [
        (
            "Order Number,Order Status,Order Date,Email (Billing),SKU,Item Name,"
            "Quantity (- Refund),Item Cost\n"
            "5,wc-completed,2025-02-03 09:00,Li@example.com,,Jam,2,4\n6,On hold,,,,Jam,1,4\n",
            ("li@example.com", "jam", "2", "4.00", "2025-02-03T09:00:00Z"),
        ),
        (
            "Date,Time,Time Zone,Category,Item,Qty,Price Point Name,SKU,Gross Sales,"
            "Transaction ID,Event Type,Customer ID\n"
            "2025-02-03,04:00:00,Eastern Time (US & Canada),None,Jam,2.0,,,$8.00,t,Payment,L\n",
            ("L", "Jam", "2", "4.00", "2025-02-03T09:00:00Z"),
        ),
        (
            "Sale Date,Item Name,Buyer,Quantity,Price,Transaction ID,Listing ID,Order ID,SKU\n"
            "02/03/25,Jam,Li Example (liex),2,4.00,1,88,5,\n",
            ("liex", "88", "2", "4.00", "2025-02-03T00:00:00Z"),
        ),
    ],
    ids=["woocommerce", "square", "etsy"],
)
def test_a_platforms_sales_have_their_customer_quantity_price_and_time(content, sale):
    loaded(content)
    assert rows("events", "customer_id", "product_id", "quantity", "price", "timestamp") == [sale]


def test_a_variations_options_are_found_in_any_order_of_columns():
    loaded(
        "ID,Type,Name,Regular price,Parent,Attribute 1 value(s),Attribute 1 global,"
        "Attribute 1 name\n"
        '1,variable,Cap,,,"S, M",0,Size\n2,variation,Cap - S,4,id:1,S,0,Size\n'
    )
    assert Variant.objects.get().options == {"Size": "S"}
