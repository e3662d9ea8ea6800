"""Any order of a shop's files gives one store, a dry run none, and undoing the one before."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from random import Random

import pytest
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import connection, transaction
from django.utils import timezone

from storefront.catalogue.models import Product, Store
from storefront.customers.models import Customer, Event
from storefront.customers.privacy import erase
from storefront.importing import loading
from storefront.importing.models import Change, Import
from storefront.importing.undo import latest, undo
from storefront.importing.writers.base import Writer
from storefront.importing.writers.people import write_customers
from tests.importing.files import contents, everything, loaded, offered, rows
from tests.stores import act

PRODUCTS = "Handle,Title,Type,Option1 Name,Option1 Value,Variant SKU,Variant Price\n"
ORDERS = (
    "Name,Email,Financial Status,Currency,Created at,Lineitem quantity,Lineitem name,"
    "Lineitem price,Lineitem sku\n"
)


def shop_files(rng, mark="", currency="USD"):
    """A simulated shop's overlapping exports. Later ones show some orders edited or refunded."""
    products, variants = [], []
    for n in range(6):
        title, products_rows = f"Line{mark} - Item {n}", ""
        for size in rng.sample(["S", "M", "0 - 3"], rng.randint(1, 2)):
            sku = rng.choice(["", f"K{mark}{n}{size}"])
            variants.append(f"{title} - {size},{n + 1},{sku}")
            products_rows += f"h{mark}{n},{title},Type{mark} {n % 2},Size,{size},{sku},{n + 1}\n"
        products.append(products_rows)
    orders = [
        (rng.choice(["", f"a{mark}@example.com", "B@example.com"]), rng.sample(variants, 3))
        for _ in range(9)
    ]
    changes = [rng.choice(["", "", "edited", "refunded"]) for _ in orders]

    def export(first, last):
        text = ORDERS
        for n, (email, lines) in list(enumerate(orders))[first:last]:
            change = changes[n] if n < last - 2 else ""
            status = "refunded" if change == "refunded" else "paid"
            for line in lines[1:] if change == "edited" else lines:
                text += f"#{n},{email},{status},{currency},2025-03-0{n + 1} 10:00,1,{line}\n"
        return text

    catalogues = [PRODUCTS + "".join(part) for part in (products, products[:2])]
    return [*catalogues, export(0, 5), export(2, 7), export(3, 9)]


@pytest.mark.parametrize("seed", range(4))
def test_any_order_of_loading_gives_the_same_store_and_each_load_can_be_undone(db, seed):
    rng = Random(seed)
    files = shop_files(rng)
    loaded(*files, slug="together")
    store = Store.objects.create(slug="shop", name="Shop")
    for file in [*rng.sample(files, len(files)), files[0]]:
        before = everything()
        loaded(file)
        undo(store)
        assert everything() == before
        loaded(file)
    assert contents() == contents("together")
    before = everything()
    loaded(*shop_files(rng, "x"), complete=True, name="Other")
    undo(store)
    assert (everything(), Store.named("shop").name) == (before, "Shop")
    assert not Change.objects.filter(made_by__store=store).exists()


def test_a_dry_run_warns_of_another_shops_files_and_stores_nothing(
    transactional_db, tmp_path, capsys
):
    loaded(*shop_files(Random(0)))
    before = everything()
    for number, file in enumerate(shop_files(Random(1), "x", "EUR")):
        (tmp_path / f"{number}.csv").write_text(file)
    for slug in "new", "shop":
        call_command("load", slug, tmp_path, "--dry-run")
    report = capsys.readouterr().out
    for said in "in EUR", "Few products", "orders are replaced", "created: 'Linex - Item 0'":
        assert said in report
    assert (everything(), Store.objects.count()) == (before, 1)


def test_undoing_keeps_live_events_erasures_and_unsubscribes(db):
    people = (
        "customer_id,name,email,mail_consent\n1,{0},a@example.com,{1}\n2,{0},b@example.com,{1}\n"
    )
    sale = "customer_id,product_id,event,order_id\n1,{},purchase,o1\n".format
    loaded("product_id,name,price\na,A,1\n", people.format("Old", "yes"), sale("a"))
    more = "3,New,c@example.com,yes\n4,New,d@example.com,yes\n5,New,,\n"
    loaded(
        "product_id,name,price\na,B,2\nb,B,3\nc,C,4\n", people.format("New", "no") + more, sale("c")
    )
    store = Store.named("shop")
    act(store, "view", "b", "3")
    Product.objects.filter(external_id="a").update(price=9)
    erase(Customer.objects.get(external_id="1"))
    Customer.objects.filter(external_id__in="24").update(unsubscribed_at=timezone.now())
    assert not Change.objects.filter(rows__contains="a@example.com").exists()
    call_command("undo", "shop")
    assert rows("products", "name", "price") == [("A", "9.00"), ("B", "3.00")]
    assert offered() == {"a"}
    assert rows("events", "customer_id", "product_id") == [("", "a"), ("3", "b")]
    assert list(Customer.objects.order_by("pk").values_list("name", "email", "mail_consent")) == [
        *[("Old", "b@example.com", False), ("", "", False), ("", "d@example.com", False)]
    ]


def test_undoing_gives_no_consent_back_that_the_api_has_withdrawn_since(db):
    people = "customer_id,email,mail_consent\n1,a@example.com,{0}\n2,b@example.com,{0}\n".format
    loaded(people("yes")), loaded(people("no"))
    write_customers(
        Writer(store := Store.named("shop")), [{"customer_id": "1", "mail_consent": False}]
    )
    undo(store)
    assert [each.mail_consent for each in Customer.objects.order_by("pk")] == [False, True]


def test_only_the_latest_import_is_undone_once_and_for_seven_days(db):
    for id_ in "abc":
        loaded(f"product_id,event\n{id_},view\n")
    undo(store := Store.named("shop"))
    with pytest.raises(ValidationError, match="nothing to undo"):
        undo(store)
    loaded("product_id,event\nd,view\n")
    Import.objects.update(created_at=timezone.now() - timedelta(days=8))
    with pytest.raises(ValidationError, match="nothing to undo"):
        undo(store)
    assert Event.objects.count() == 3


def test_loading_wrong_files_twice_or_a_refused_one_leaves_the_undo(db, capsys):
    loaded(*shop_files(Random(0)))
    before = everything()
    for _ in range(2):
        loaded(*shop_files(Random(1), "x"))
    with pytest.raises(ValidationError, match="No row could be stored"):
        loaded("Handle,Option1 Value,SKU,Location,Available\nnone,S,none,Shop,3\n")
    call_command("undo", "shop")
    assert "still stands" in capsys.readouterr().out
    call_command("undo", "shop")
    assert (everything(), latest(Store.named("shop"))) == (before, None)


def test_an_erased_customers_order_comes_back_without_their_ids(db):
    sale = (
        "customer_id,product_id,event,order_id,visit_id,event_id\nann,{},purchase,o1,v,e\n".format
    )
    loaded(sale("a"))
    loaded(sale("b"))
    erase(Customer.objects.get())
    undo(Store.named("shop"))
    assert rows("events", "product_id", "customer_id", "visit_id", "event_id") == [
        ("a", "", "", "")
    ]


def test_a_dry_run_reports_what_a_load_does_and_locks_no_row(transactional_db, monkeypatch):
    files, write = shop_files(Random(0)), loading._write
    loaded("product_id,event\nother,view\n", slug="other")
    loaded(*files[2:4])

    def lock_everything():
        with transaction.atomic():
            for model in Product, Customer, Event, Store:
                list(model.objects.select_for_update(nowait=True))
            Store.objects.update(tagline="Open")
        connection.close()

    def write_beside_a_shopper(*arguments):
        write(*arguments)
        with ThreadPoolExecutor() as pool:
            pool.submit(lock_everything).result()

    with monkeypatch.context() as patch:
        patch.setattr(loading, "_write", write_beside_a_shopper)
        forecast = loaded(files[0], files[4], dry_run=True).summary()
    assert Store.named("shop").tagline == "Open"
    assert forecast == loaded(files[0], files[4]).summary()
