import io
import re

import pytest
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db.models import Max
from django.utils import timezone

from storefront.campaigns.models import Campaign, DailyStats, Experiment, PromotionList
from storefront.catalogue.models import Category, Product, Store
from storefront.customers.models import Customer, Event, OrderLine
from storefront.demo import opening, seeding
from storefront.demo.management.commands import demo
from storefront.demo.seeding import seed
from storefront.jobs import queue
from storefront.jobs.models import Job
from storefront.serving.models import Build
from storefront.serving.training.reading import read_store
from storefront.serving.training.rebuild import FIRST, rebuild
from tests.campaigns.simulated import ids
from tests.stores import DEMO_END, act

pytestmark = pytest.mark.django_db


def ids_in(store, path):
    products = Product.objects.filter(store=store, categories__path__startswith=path)
    return set(products.values_list("external_id", flat=True))


def run_demo():
    call_command("demo", "--no-serve", stdout=(out := io.StringIO()))
    return out.getvalue()


@pytest.fixture
def tiny_demo(monkeypatch):
    monkeypatch.setattr(demo, "seed", lambda slug: seed(slug, customers=8))


def test_media_is_a_rating_store_where_jazz_brings_jazz():
    store = seed("media", customers=120, until=DEMO_END)
    jazz = ids_in(store, "CDs > Jazz")
    assert len(ids_in(store, "")) >= 400 and len(jazz) >= 25
    assert PromotionList.objects.get(name="A mixed shelf").products.count() == 16
    assert Category.objects.get(path="CDs > Jazz").also_under.get().name == "After Dark"
    assert read_store(store)[0].rated
    rebuild(store, ["auto", "horting"])
    for record in "kind-of-blue", "time-out", "night-train":
        act(store, "rating", record, "newcomer", value=5)
    assert len(jazz.intersection(ids(store, "newcomer"))) >= 3


def test_computers_is_a_purchase_store_where_a_laptop_brings_its_accessories():
    store = seed("computers", customers=200, until=DEMO_END)
    assert len(ids_in(store, "")) >= 150
    assert not read_store(store)[0].rated
    rebuild(store, ["auto"])
    offered = ids(store, name="complete-basket", basket=["norvane-aero-13"])
    assert {"norvane-aero-sleeve", "norvane-aero-dock", "norvane-aero-charger"} <= set(offered)


def test_a_screen_is_found_by_its_size_in_inches(client):
    rebuild(seed("computers", customers=8), ["best-sellers"])
    page = client.get("/computers/search/", {"q": "27 inch monitor"})
    assert "Ostrelle View 27 Monitor" in page.text and "Nothing matches" not in page.text


def test_shoppers_are_marked_as_simulated_and_their_receipts_match_their_purchases():
    seed("computers", customers=30)
    assert Customer.objects.filter(simulated=True, email__endswith="@example.com").count() == 30
    assert Event.objects.aggregate(last=Max("timestamp"))["last"] <= timezone.now()
    sales = Event.objects.filter(kind=Event.Kind.PURCHASE)
    lines = OrderLine.objects.values_list("order__number", "order__customer", "product", "price")
    assert sorted(sales.values_list("order_id", "customer", "product", "price")) == sorted(lines)
    for persona in Customer.objects.exclude(persona=""):
        assert sales.filter(customer=persona).exists()


def test_the_worker_fills_the_dashboard_adverts_and_experiment():
    store = seed("computers", customers=100)
    queue.run(queue.enqueue("tally", store.slug).pk)
    assert DailyStats.objects.filter(clicks__gt=0).values("day").distinct().count() > 14
    assert DailyStats.objects.filter(revenue__gt=0).exists()
    assert all(campaign.exposures for campaign in Campaign.objects.all())
    assert all(shoppers for shoppers, *_ in Experiment.objects.get().totals["clicked"])


def test_an_interrupted_seeding_leaves_nothing_and_the_next_is_whole(monkeypatch):
    def interrupt(*args):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(seeding.Traffic, "write", interrupt)
        seed("computers", customers=10)
    assert not (Store.objects.exists() or Product.objects.exists() or Event.objects.exists())
    assert seed("computers", customers=10).customer_set.count() == 10


def test_an_unknown_demo_store_is_refused_by_name():
    with pytest.raises(ValidationError, match="media, computers"):
        seed("toys")


def test_the_first_start_prints_a_password_and_the_next_changes_nothing(tiny_demo, client):
    password = re.search(r"password (\w{16})", run_demo())[1]
    assert User.objects.get().check_password(password)
    example = re.search(r'href="(/api/example/\w+/)"', client.get("/").text)[1]
    assert "<ira-strip" in client.get(example).text
    builds = Job.objects.filter(kind="build").order_by("pk")
    assert builds.first().arguments["engine"] == "auto"
    built = set(Build.objects.filter(store__slug="media").values_list("engine", flat=True))
    assert built == {*FIRST, "horting", "factors", "buy-again"}
    before = [model.objects.count() for model in (Event, Build, Job, User)]
    again = run_demo()
    assert password not in again and "ira changepassword admin" in again
    assert [model.objects.count() for model in (Event, Build, Job, User)] == before


def test_a_store_of_your_own_with_a_demo_name_is_left_alone(tiny_demo):
    for slug in "media", "computers":
        Store.objects.create(slug=slug, name="Mine")
    run_demo()
    assert not (Product.objects.exists() or Job.objects.exists())


def test_an_account_named_admin_is_never_promoted():
    User.objects.create_user("admin")
    assert opening.create_staff() is None
    assert not User.objects.get().is_staff
