"""The console's import, from the upload to the rebuild."""

from datetime import timedelta

import pytest
from django.contrib.auth.models import Group, User
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from django.utils import timezone

from storefront.campaigns.roles import GROUP
from storefront.catalogue.models import Store
from storefront.customers.models import Customer
from storefront.customers.privacy import erase
from storefront.importing.models import Upload
from storefront.importing.tasks import queue_forgetting
from storefront.jobs.models import Job
from storefront.jobs.queue import run, run_due
from tests.importing.files import exported, loaded, rows

pytestmark = pytest.mark.django_db

SALES = "Bon;Artikel;Menge;Datum\n1;<b>Brot</b>;2;03.04.2025\n1;Salz;viel;03.04.2025\n"
MAPPED = {"product_id": "Artikel", "order_id": "Bon", "quantity": "Menge", "timestamp": "Datum"}


def send(client, url, content, **fields):
    file = SimpleUploadedFile("sales.csv", content.encode())
    return client.post(url, {"tables": [file], **fields}, follow=True)


def send_new(client, content=SALES, name="Corner Bakery"):
    return send(client, reverse("console:new-store"), content, name=name, time_zone="UTC")


def start(client, format="order-lines", columns=MAPPED, **options):
    upload = Upload.objects.get()
    url = reverse("console:upload", args=[upload.pk])
    client.post(url, {"file0-format": format})
    mapping = {f"file0-{field}": column for field, column in columns.items()}
    return client.post(
        url, {"file0-format": format, "start": "", **mapping, **options}, follow=True
    )


def finish(client):
    upload = Upload.objects.get()
    run(upload.job_id)
    return client.get(reverse("console:upload", args=[upload.pk])).text


def test_a_file_with_unknown_columns_becomes_a_store(admin_client):
    preview = send_new(admin_client).text
    assert "&lt;b&gt;Brot" in preview
    assert not Store.objects.exists()
    assert "It is waiting for" in start(admin_client, first="day").text
    assert "Menge is not a number" in finish(admin_client)
    assert rows("events", "product_id", "timestamp", slug="corner-bakery") == [
        ("<b>Brot</b>", "2025-04-03T00:00:00Z")
    ]
    upload = Upload.objects.get()
    download = admin_client.get(reverse("console:skipped-rows", args=[upload.pk])).getvalue()
    assert download.decode().endswith("sales.csv,3,Menge is not a number,1,Salz,viel,03.04.2025\n")
    assert Job.objects.filter(kind="rebuild", store="corner-bakery").exists()
    assert not default_storage.exists(upload.files[0]["path"])


def test_an_import_that_stops_on_a_question_can_be_answered_without_uploading_again(admin_client):
    send_new(admin_client)
    start(admin_client)
    stopped = finish(admin_client)
    assert "the day or the month may come first" in stopped
    assert "--day-first" not in stopped
    assert not Store.objects.exists()
    start(admin_client, first="month")
    assert "The files are loaded" in finish(admin_client)


def test_a_required_column_must_be_chosen_and_starting_twice_makes_one_job(admin_client):
    send_new(admin_client)
    assert "Choose its column" in start(admin_client, columns={}).text
    assert not Job.objects.filter(kind="import").exists()
    start(admin_client)
    start(admin_client)
    assert Job.objects.filter(kind="import").count() == 1


def test_a_bad_upload_is_refused_and_not_kept(admin_client):
    loaded("product_id,name\n1,A\n")
    assert "address of Shop already" in send_new(admin_client, name="SHOP").text
    assert "uses /admin/ itself" in send_new(admin_client, name="Admin").text
    url = reverse("console:data", args=["shop"])
    assert "sales.csv: The file is empty" in send(admin_client, url, "\n").text
    assert "required" in admin_client.post(url).text
    assert not Upload.objects.exists()


def test_old_uploads_are_forgotten_with_their_files(admin_client):
    send_new(admin_client)
    path = Upload.objects.get().files[0]["path"]
    Upload.objects.update(created_at=timezone.now() - timedelta(days=8))
    queue_forgetting()
    run_due()
    assert not Upload.objects.exists()
    assert not default_storage.exists(path)


def test_the_console_exports_the_native_files_to_their_keepers_only(admin_client, client):
    loaded("product_id,name\n1,=Café\n")
    url = reverse("console:export", args=["shop", "products"])
    assert admin_client.get(url).getvalue().decode("utf-8-sig") == exported("products")
    assert client.get(url).status_code == 302
    merchandiser = User.objects.create(username="merchandiser", is_staff=True)
    merchandiser.groups.add(Group.objects.get(name=GROUP))
    client.force_login(merchandiser)
    assert client.get(url).status_code == send_new(client).status_code == 403


def test_only_those_who_may_use_files_are_shown_links_to_them(admin_client, client):
    loaded("product_id,name\n1,A\n")
    merchandiser = User.objects.create(username="merchandiser", is_staff=True)
    merchandiser.groups.add(Group.objects.get(name=GROUP))
    client.force_login(merchandiser)
    for page, link in [("shop/", "shop/data/"), ("", "~new/")]:
        assert f"/console/{link}" in admin_client.get(f"/console/{page}", follow=True).text
        theirs = client.get(f"/console/{page}", follow=True)
        assert theirs.status_code == 200 and f"/console/{link}" not in theirs.text


def test_an_erasure_takes_the_rows_of_a_loaded_upload_and_leaves_its_report(admin_client):
    send_new(admin_client, "Receipt,SKU,Qty,Email\n1,a,1,ada@x.example\n1,b,ada?,ada@x.example\n")
    start(admin_client, columns={"product_id": "SKU", "quantity": "Qty", "customer_id": "Email"})
    assert "ada?" in finish(admin_client)
    path = Upload.objects.get().skipped_path
    erase(Customer.objects.get())
    assert not default_storage.exists(path)
    assert "ada" not in str(Upload.objects.values("files", "reports").get())
    assert (
        "Qty is not a number"
        in admin_client.get(f"/console/~uploads/{Upload.objects.get().pk}/").text
    )


def test_an_erasure_expires_that_stores_unfinished_uploads(admin_client):
    for slug in "shop", "other":
        loaded("customer_id\n7\n", slug=slug)
        send(admin_client, reverse("console:data", args=[slug]), "customer_id,name\n7,Ada\n")
    path = Upload.objects.get(store="shop").files[0]["path"]
    erase(Customer.objects.get(store__slug="shop"))
    queue_forgetting()
    run_due()
    assert Upload.objects.get().store == "other"
    assert not default_storage.exists(path)


def page_of(client):
    run_due()
    return client.get(reverse("console:upload", args=[Upload.objects.latest("pk").pk])).text


def test_the_preview_says_what_would_change_and_the_report_can_undo_it(admin_client):
    loaded("product_id,name\n1,Old mug\n")
    before = exported("products")
    send(admin_client, reverse("console:data", args=["shop"]), "product_id,name\n1,Mug\n2,Cap\n")
    assert "<b>Products created:</b> Cap" in page_of(admin_client)
    assert exported("products") == before
    start(admin_client, "products", {"product_id": "product_id", "name": "name"})
    assert "Undo this import" in finish(admin_client)
    for _ in range(2):
        admin_client.post(reverse("console:undo-upload", args=[Upload.objects.get().pk]))
    run(Upload.objects.get().undoing_id)
    assert "The import was undone" in finish(admin_client)
    assert exported("products") == before


def test_the_preview_lets_the_header_row_be_chosen(admin_client):
    send_new(admin_client, "Kasse;Mitte;Dezember;Januar\n" + SALES)
    url = reverse("console:upload", args=[Upload.objects.get().pk])
    admin_client.post(url, {"file0-header_row": 2, "file0-separator": ";"})
    assert Upload.objects.get().files[0]["header"] == ["Bon", "Artikel", "Menge", "Datum"]


def test_an_upload_follows_its_store_through_a_rename_and_goes_with_it(admin_client):
    loaded("product_id,name\n1,A\n")
    send(admin_client, reverse("console:data", args=["shop"]), SALES)
    start(admin_client, first="day")
    store = Store.named("shop")
    store.slug = "bakery"
    store.save()
    finish(admin_client)
    assert Store.objects.get().event_set.count() == 1
    path = Upload.objects.get().skipped_path
    store.delete()
    assert not Upload.objects.exists()
    assert not default_storage.exists(path)


def test_an_abandoned_new_store_does_not_merge_into_a_later_one_of_its_name(admin_client):
    send_new(admin_client, name="Shop")
    loaded("product_id,name\n1,A\n")
    assert "sales.csv" not in admin_client.get(reverse("console:data", args=["shop"])).text
    start(admin_client, first="day")
    assert "another has taken /shop/" in finish(admin_client)
    assert rows("products", "product_id") == ["1"]
