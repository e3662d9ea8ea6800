"""Loading again doubles nothing, loses nothing, and undoes nobody's choice."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from storefront.catalogue.models import Category, Store
from storefront.customers.models import Customer, Event
from storefront.customers.privacy import erase
from storefront.customers.recording import join_visit
from storefront.importing.writers import activity
from tests.importing.files import everything, exported, loaded, rows, skipped
from tests.stores import act

pytestmark = pytest.mark.django_db

EVENTS = "customer_id,product_id,event,timestamp,value,quantity,order_id,event_id\n"
MONDAY = "7,a,view,2025-01-06,,,,\n7,a,view,2025-01-06,,,,\n,b,view,,,,,\n"
ORDER = "7,a,purchase,2025-01-07,,1,o1,\n" * 2 + "7,b,purchase,2025-01-07,,1,o1,\n"
FRIDAY = "8,a,rating,2025-01-10,4,,,e1\n8,b,purchase,2025-01-10,,2,o2,\n"
LINES = "InvoiceNo,SKU,Qty,InvoiceDate,CustomerID\n"
PEOPLE = "customer_id,email,mail_consent\n7,seven@example.com,yes\n8,eight@example.com,yes\n"


def test_overlapping_exports_give_what_one_whole_export_gives():
    loaded(EVENTS + MONDAY + ORDER + FRIDAY, slug="whole")
    for part in MONDAY + ORDER, ORDER + FRIDAY, MONDAY + ORDER + FRIDAY:
        report = loaded(EVENTS + part)
    assert everything() == everything("whole")
    assert len(rows("events", "event")) == 8
    assert not report.changed


def test_an_order_exported_again_replaces_the_stored_one():
    loaded(EVENTS + ORDER + FRIDAY)
    report = loaded(EVENTS + "7,a,purchase,2025-01-07,,1,o1,\n7,c,purchase,2025-01-07,,5,o1,\n")
    assert rows("events", "order_id", "product_id") == [
        *[("o1", "a"), ("", "a"), ("o2", "b"), ("o1", "c")]
    ]
    assert report.counts["orders"]["updated"] == 1


def test_an_unreadable_line_does_not_delete_its_stored_copy():
    loaded(EVENTS + ORDER)
    before = everything()
    loaded(EVENTS + ORDER.replace("b,purchase,2025-01-07,,1", "b,purchase,2025-01-07,,#REF!"))
    assert everything() == before


def test_a_receipt_number_that_a_till_uses_again_deletes_nothing():
    years = LINES + "1,a,1,2024-01-02,7\n", LINES + "1,b,1,2025-01-02,8\n"
    for year in years * 2:
        loaded(year)
    assert rows("events", "product_id") == ["a", "b"]


def test_lines_with_their_own_ids_may_arrive_one_by_one_or_be_sent_again():
    line = "7,{},purchase,2025-01-07,,{},o1,{}\n".format
    loaded(EVENTS + line("a", 1, "x") * 2, EVENTS + line("a", 1, "y") + line("b", 1, "z"))
    assert rows("events", "event_id") == ["x", "y", "z"]
    loaded(EVENTS + line("a", 3, "x"))
    assert rows("events", "event_id", "quantity") == [("x", "3")]


def test_live_events_are_known_again_in_an_export_that_a_spreadsheet_has_rounded():
    loaded(EVENTS + MONDAY)
    store, moment = Store.named("shop"), timezone.now().replace(microsecond=999_999)
    act(store, "rating", "a", "7", value=3.5, timestamp=moment)
    act(store, "view", "b", visit_id="v1", timestamp=moment)
    export = exported("events")
    join_visit(Customer.objects.get(), "v1")
    assert not loaded(export).changed
    assert not loaded(export.replace(".999999", "")).changed


def test_a_return_offsets_the_latest_earlier_purchases_once_whatever_is_loaded_again():
    sales = (
        LINES + "1,a,3,2025-01-01,7\n2,a,2,2025-01-02,7\n3,a,4,2025-01-09,7\n4,a,1,2025-01-01,8\n"
    )
    returns = LINES + "C5,a,-3,2025-01-05,7\n"
    for file in sales, returns, returns, sales:
        loaded(file)
    loaded(exported("events"))
    assert rows("events", "quantity") == ["2", "0", "4", "1"]


def test_an_import_that_dies_halfway_is_completed_by_running_it_again(monkeypatch):
    files = PEOPLE, EVENTS + MONDAY + ORDER + FRIDAY
    loaded(*files, slug="whole")
    insert = activity._insert

    def dying(writer, events):
        if Event.objects.filter(store=writer.store).count() >= 4:
            raise MemoryError
        insert(writer, events)

    with monkeypatch.context() as patched, pytest.raises(MemoryError):
        patched.setattr(activity, "EVENTS_AT_ONCE", 2)
        patched.setattr(activity, "_insert", dying)
        loaded(*files)
    assert len(rows("events", "event")) == 4
    loaded(*files)
    assert everything() == everything("whole")


def test_no_import_undoes_an_unsubscribe_or_an_opt_out():
    loaded(PEOPLE)
    objection = {"unsubscribed_at": timezone.now(), "mail_consent": False, "personalised": False}
    Customer.objects.filter(external_id="7").update(**objection)
    loaded(PEOPLE + "9,SEVEN@example.com,yes\n", "customer_id,personalised\n7,true\n")
    assert list(Customer.objects.filter(mail_consent=True).values_list("external_id")) == [("8",)]
    assert rows("customers", "personalised") == ["false", "true", "true"]


def test_no_import_brings_back_an_erased_customer():
    loaded(PEOPLE, EVENTS + ORDER)
    erase(Customer.objects.get(external_id="7"))
    report = loaded(
        PEOPLE + "70,Seven@example.com,yes\n", EVENTS + ORDER + FRIDAY + "70,a,view,,,,,\n"
    )
    assert rows("customers", "customer_id") == ["8"]
    assert set(rows("events", "customer_id")) - {""} == {"8"}
    assert rows("events", "order_id", "customer_id").count(("o1", "")) == 3  # as before, nameless
    assert [row[1:] for row in report.skipped_rows()] == [
        (7, "the customer was erased at their request")
    ]


def test_an_event_dated_in_the_future_is_skipped_and_reported():
    soon = timezone.now() + timedelta(hours=2)
    report = loaded(f"{EVENTS}7,a,view,2099-01-01,,,,\n7,b,view,{soon.isoformat()},,,,\n")
    assert skipped(report) == {2: "dated in the future"}
    assert rows("events", "product_id") == ["b"]


def test_ratings_outside_the_scale_are_never_silently_lost_or_clipped():
    rating = "customer_id,product_id,rating\n1,a,{}\n1,b,2\n".format
    loaded(rating(5))
    with pytest.raises(ValidationError, match=r"from 2 to 9.*--scale"):
        loaded(rating(9))
    assert list(skipped(loaded(rating(9), scale=(1, 5)))) == [2]
    with pytest.raises(ValidationError, match="holds ratings from 2 to 5"):
        loaded(rating(2), scale=(1, 3))
    loaded(rating(9), scale=(0, 10))
    assert rows("events", "value") == ["5", "2", "9"]


def test_one_mistyped_rating_does_not_stretch_a_new_stores_scale():
    with pytest.raises(ValidationError, match="from 4 to 55"):
        loaded("customer_id,product_id,rating\n1,a,55\n" + "2,a,4\n" * 99)


def test_an_update_keeps_the_columns_that_the_file_lacks_and_clears_blank_cells():
    loaded("product_id,name,price,stock,categories,size,tone\na,A,1.50,3,X > Y|Z,L,red\n")
    report = loaded("product_id,name,stock,categories,size\na,A,,Z,\n")
    columns = "price", "stock", "categories", "size", "tone"
    assert rows("products", *columns) == [("1.50", "", "Z", "", "red")]
    assert report.counts["products"]["updated"] == 1


def test_a_category_is_its_whole_path_and_a_cycle_is_left_out():
    report = loaded(
        "product_id,name,categories,also_under\n"
        "a,A,Meat>Meat|Deli,Meat > Meat >> Deli|Deli >> Meat > Meat\n"
    )
    assert list(Category.objects.values_list("path", "parent__path", "also_under__path")) == [
        *[("Deli", None, None), ("Meat", None, None), ("Meat > Meat", "Meat", "Deli")]
    ]
    assert "cycle" in report.notes[0]


def test_only_customers_with_news_get_a_new_revision_and_none_waits_for_a_refresh():
    loaded(EVENTS + MONDAY + FRIDAY)
    before = dict(Customer.objects.values_list("external_id", "revision"))
    products = Store.named("shop").product_revision
    loaded(EVENTS + ORDER + FRIDAY)
    assert [c.external_id for c in Customer.objects.all() if c.revision not in before.values()] == [
        "7"
    ]
    assert not Customer.objects.filter(refresh_at__isnull=False).exists()
    assert Store.named("shop").product_revision == products  # so no process rereads any


def test_a_void_receipt_removes_its_own_sale_but_not_an_older_one_with_its_number():
    header = "Receipt,SKU,Date,CustomerID,Status\n"
    loaded(header + "1,a,2025-01-06,,paid\n2,b,2025-01-06,,paid\n3,c,2025-01-06,7,paid\n")
    loaded(header + "1,d,2025-01-13,,void\n2,b,2025-01-06,,void\n3,c,2025-01-13,7,refunded\n")
    assert rows("events", "product_id") == ["a"]


def test_an_erased_customers_rows_are_not_handed_back_whatever_they_were_skipped_for():
    loaded(PEOPLE)
    erase(Customer.objects.get(external_id="7"))
    lines = "1,a,1,2025-01-06,8\n2,a,many,2025-01-06,7.0\n3,a,0,2025-01-06,7\n4,a,0,2025-01-06,8\n"
    report = loaded(LINES + lines)
    assert {row[1]: len(row[3:]) for row in report.skipped_rows()} == {3: 0, 4: 0, 5: 5}
    assert "many" not in str(report.summary())


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("statuses", [("paid", "refunded"), ("refunded", "paid")])
def test_a_refund_holds_whichever_of_two_shopify_exports_comes_first(statuses, together):
    export = "Name,Financial Status,Lineitem name\n#1,{},Mug\n#2,paid,Cap\n"
    files = list(map(export.format, statuses))
    for load in [files] if together else [files[:1], files[1:]]:
        loaded(*load)
    assert rows("events", "order_id") == ["#2"]


@pytest.mark.parametrize("earlier", ["paid,2025-03-03,0", "refunded,2020-03-03,1"])
def test_neither_an_emptied_order_nor_another_with_its_number_counts_as_its_refund(earlier):
    export = "Name,Financial Status,Created at,Lineitem quantity,Lineitem name\n#1,{},Mug\n"
    loaded(export.format(earlier))
    loaded(export.format("paid,2025-03-03,2"))
    assert rows("events", "order_id") == ["#1"]
