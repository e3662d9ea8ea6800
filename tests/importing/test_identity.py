"""A product is one product under all its names, in whichever order its files come."""

from dataclasses import replace

import pytest

from storefront.catalogue.models import Product, Store
from storefront.importing.loading import load
from storefront.importing.writers import Writer, write_products
from tests.importing.files import contents, everything, loaded, offered, rows, source

pytestmark = pytest.mark.django_db

HEADER = (
    "Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Inventory Tracker,"
    "Variant Inventory Qty,Variant Inventory Policy,Variant Price\n"
)
ORDERS = "Name,Financial Status,Created at,Lineitem quantity,Lineitem name,Lineitem sku\n"
WOO = "ID,Type,SKU,Name,Published,In stock?,Stock,Sale price,Regular price,Parent\n"
BOOTS = WOO + (
    "1,variable,boot,Boot,1,1,,,,\n2,variation,boot-9,Boot - 9,1,1,4,,50,boot\n"
    "3,variation,,Boot - 10,1,1,1,,55,id:1\n4,simple,1,Laces,1,1,,2,3,\n"
)


def catalogue(*handles):
    return HEADER + "".join(f"{h},{h.title()},,,S-{h[-3:]},shopify,1,deny,5\n" for h in handles)


def test_a_product_keeps_its_sales_and_its_old_name_under_a_new_handle():
    loaded(catalogue("oar", "net"), ORDERS + "#1,paid,2025-01-01,1,Oar,S-oar\n")
    loaded(catalogue("ash-oar"), ORDERS + "#2,paid,2025-01-02,1,Oar,S-oar\n")
    loaded("product_id,event\noar,view\n")
    assert rows("events", "product_id") == ["ash-oar"] * 3
    assert offered() == {"ash-oar", "net"}


def test_a_new_product_that_shares_a_sku_with_one_outside_a_partial_file_is_another():
    loaded(catalogue("oar", "net", "rod"))
    loaded(HEADER + "hat,Hat,,,S-oar,,,,5\n")
    assert len(offered()) == 4


@pytest.mark.parametrize(
    ("products", "sales", "sold"),
    [
        (
            HEADER + "vest,Vest,Age,1 - 2 years,,,,,9\n"
            "ab,Acme - Bell,,,,,,,2\nac,Acme - Cup,,,,,,,3\n",
            ORDERS + "".join(
                f"#1,paid,2025-01-01,1,{name},\n"
                for name in ("Vest – 1 - 2 years", "Acme - Bell", "Acme - Cup", "Gone")
            ),
            ["vest", "ab", "ac", "gone"],
        ),
        (BOOTS, "order_id,sku,quantity\n1,1,1\n1,boot-9,1\n1,3,1\n", ["4", "1", "3"]),
        (BOOTS, "order_id,product_id,quantity\n1,1,1\n1,3,1\n1,99,1\n", ["1", "1", "99"]),
        ("product_id,name\n12.0,Bit\n12,Nut\n", "product_id,event\n12,view\n", ["12"]),
    ],
    ids=["names", "skus", "variation ids", "point zero"],
)  # fmt: skip
def test_sales_find_their_products_whichever_is_loaded_first(products, sales, sold):
    for slug, files in ("shop", (products, sales)), ("reversed", (sales, products)):
        for file in files:
            loaded(file, slug=slug)
    assert rows("events", "product_id") == sold
    assert contents("reversed") == contents()
    assert "gone" not in offered() and "99" not in offered()


def test_a_store_of_events_alone_offers_their_products_and_a_named_line_describes_one():
    loaded("customer_id,product_id,rating\n1,a,4\n", slug="ratings")
    loaded("product_id,name\nb,B\n", "product_id,event\nc,view\nd,view\n")
    loaded("Receipt,SKU,Description,Qty\n1,d,Dish,1\n")
    assert (offered("ratings"), offered()) == ({"a"}, {"b", "d"})


def test_a_stock_does_not_describe_a_product_that_only_an_event_named():
    loaded("product_id,name\nb,B\n", "product_id,event\nc,view\n")
    write_products(writer := Writer(Store.named("shop")), [{"product_id": "c", "stock": 3}])
    assert offered() == {"b"}
    write_products(writer, [{"product_id": "c", "name": "Cup"}])
    assert offered() == {"b", "c"}


@pytest.mark.parametrize(
    ("kept", "complete", "left"), [(4, None, 4), (3, None, 5), (3, True, 3), (4, False, 5)]
)
def test_products_that_left_are_archived_if_the_file_is_whole(kept, complete, left):
    handles = ["oar", "net", "rod", "hat", "tin"]
    loaded(catalogue(*handles), "product_id,name\nown,Own\n")
    report = loaded(catalogue(*handles[:kept]), complete=complete)
    assert offered() == {*handles[:left], "own"}
    assert ("'tin'" in " ".join(report.notes)) == (left < 5)
    loaded(*everything(), slug="copy")
    assert everything("copy") == everything()
    loaded(catalogue(*handles))
    assert len(offered()) == 6


def test_a_split_export_archives_nothing_and_the_older_of_two_does_not_win():
    handles = [f"p{n:02}" for n in range(10)]
    loaded(catalogue(*handles))
    loaded(catalogue(*handles[:9]), catalogue(handles[9]))
    assert len(offered()) == 10
    old, new = catalogue(*handles), catalogue(*handles[:9]).replace(",5\n", ",6\n")
    load("shop", [source(new, "export (1).csv"), source(old, "export.csv")])
    assert set(Product.objects.filter(archived=False).values_list("price", flat=True)) == {6}
    load("shop", [replace(source(old, "a.csv"), saved_at=99), replace(source(new), saved_at=9)])
    assert set(rows("products", "price")) == {"5.00"}


@pytest.mark.parametrize(
    ("part", "prices"),
    [
        (WOO + "1,variable,boot,Boot,1,1,,,,\n", ["50.00", "2.00"]),
        ("ID,SKU,Name,Regular price\n1,boot,Boot,\n3,,Boot,45\n4,1,Laces,4\n", ["45.00", "2.00"]),
        (WOO + "3,variation,,Boot - 10,1,1,1,40,55,boot\n", ["40.00", "2.00"]),
    ],
    ids=["parents", "few columns", "variations"],
)  # fmt: skip
def test_a_partial_file_clears_nothing_that_it_does_not_mention(part, prices):
    loaded(BOOTS)
    loaded(part)
    assert rows("products", "price") == prices
    assert rows("products", "stock", "aliases")[0] == ("5", "boot|boot-9")
    assert (offered(), Product.objects.get(external_id="1").variants.count()) == ({"1", "4"}, 2)


@pytest.mark.parametrize(
    "inventory",
    [
        "Handle,Title,SKU,COO,Location,Available (not editable)\n"
        "oar,Oar,S-oar,,Pier,2\noar,Oar,S-oar,,Shed,5\nnet,Net,S-net,,Pier,0\nbag,Bag,B,,Pier,0\n",
        "Handle,Title,SKU,HS Code,COO,Pier,Shed\n"
        "oar,Oar,S-oar,,,2,5\nnet,Net,S-net,,,0,not stocked\nbag,Bag,B,,,0,0\n",
    ],
    ids=["rows", "columns"],
)
def test_shopifys_inventory_sets_the_stock_that_is_counted(inventory):
    products = catalogue("oar", "net") + "bag,Bag,,,B,shopify,1,continue,5\n"
    report = loaded(
        products.replace("Variant Inventory Qty,", "").replace("shopify,1,", "shopify,")
    )
    assert "inventory export" in report.warnings[0]
    loaded(inventory)
    assert rows("products", "stock") == ["7", "0", ""]


def test_an_order_is_replaced_by_a_later_export_of_it_and_not_by_a_copied_older_one():
    line = "#{0},paid,2025-01-0{0},{1},Oar,\n".format
    files = line(1, 2) + line(2, 1) + line(3, 1), line(1, 5) + line(2, 1), line(2, 7)
    for saved_at, file in enumerate(files, 1):
        load("shop", [replace(source(ORDERS + file), saved_at=saved_at)])
    assert sorted(rows("events", "order_id", "quantity")) == [("#1", "2"), ("#2", "7"), ("#3", "1")]


def test_a_file_of_tags_alone_gives_categories_only_to_products_without_any():
    loaded("Handle,Title,Type\noar,Oar,Boats\n")
    loaded("Handle,Title,Tags\noar,Oar,sale\nnet,Net,sale\n")
    assert rows("products", "categories") == ["Boats", "sale"]
