"""The placements, and how they follow what a shopper does."""

import re
from datetime import timedelta

import pytest
from django.utils import timezone

from storefront.campaigns.models import Campaign, Creative, PromotionList
from storefront.catalogue.models import Category, Product
from storefront.customers.models import Basket, Customer, Event, Visitor
from storefront.jobs.queue import run_due
from storefront.serving.models import Click, Impression, Placement
from storefront.serving.pipeline import impressions
from storefront.serving.pipeline.placements import KINDS
from storefront.serving.training.rebuild import rebuild
from storefront.shop.tasks import queue_pruning
from tests.shop.shopping import Tab, cards, section, suggested
from tests.stores import act, product, sell_together


def genres(product_ids):
    return {product_id.split("-")[0] for product_id in product_ids}


def test_a_guests_views_change_the_very_next_page(tab):
    tab.view("crime-0", "crime-1", "crime-2")
    home = tab.open()
    assert genres(suggested(home, "for-you")) == {"crime"}
    assert "Following your interest in Crime." in home.text
    assert suggested(home, "recently-viewed") == ["crime-2", "crime-1", "crime-0"]


def test_a_product_rated_low_leads_no_strip(tab):
    tab.view("crime-0", "jazz-0")
    name = product(tab.store, "crime-0").name
    assert f"Because you viewed {name}" not in tab.open().text
    assert f"Because you viewed {name}" in tab.press("rate", "jazz-0", 1).text


def test_the_home_page_invites_no_ratings_while_personalisation_is_off(tab):
    tab.sign_up(), tab.add("jazz-0")
    assert "Rate what you know" in tab.open().text
    tab.send("account/", name="Ada")
    assert "Rate what you know" not in tab.open().text


def test_a_strip_says_when_it_climbed(tab):
    tab.view(*(f"jazz-{number}" for number in range(10)))
    home = tab.open()
    assert [found[:4] for found in suggested(home, "for-you")] == ["jazz"] * 2 + ["rock"] * 4
    assert "We ran out of picks in Jazz, so we looked further, in Music." in home.text


def test_every_placement_appears_and_no_page_repeats_a_product(tab, store):
    offers = PromotionList.objects.create(store=store, name="Sale", in_shop=True)
    offers.products.set(Product.objects.all())
    tab.sign_up()
    for days in (60, 30):
        when = {"timestamp": timezone.now() - timedelta(days), "order_id": f"again-{days}"}
        for customer in Customer.objects.all():
            act(store, "purchase", "crime-5", customer.external_id, **when)
    tab.add("rock-9"), tab.order()
    sell_together(store, "jazz-0", "crime-9")
    rebuild(store, ["auto", "bought-together", "buy-again", "similar"])
    later = timezone.now() + timedelta(hours=2)
    for name in "Novelty", "Curio":
        Product.objects.create(store=store, external_id=name, name=name, created_at=later)
    pages = [tab.view("rock-0", "jazz-0"), tab.open(), tab.category("Music")]
    pages += [tab.open("search/", q="zebra"), tab.add("jazz-1"), tab.order()]
    for page in pages:
        assert len(cards(page)) == len(set(cards(page)))
    assert suggested(pages[1], "buy-again") == ["crime-5"]
    assert "jazz-0" not in cards(pages[0]) and "jazz-1" not in cards(pages[4])
    absent = [name for name in KINDS if not any(section(page, name) for page in pages)]
    assert absent == ["api", "mail"]


def test_staff_can_rename_shorten_and_hide_a_placement(tab, store):
    Placement.objects.create(store=store, name="for-you", title="Our hunches", length=2)
    Placement.objects.create(store=store, name="category", title="Picks", enabled=False)
    home = tab.open()
    assert len(suggested(home)) == 2 and "Our hunches" in home.text


def test_a_reload_neither_reshuffles_nor_counts_again(tab):
    tab.sign_up()
    for path in ("products/rock-0/", "products/jazz-0/", ""):
        first = cards(tab.open(path))
        impressions.flush()
        assert [cards(tab.open(path)) for _ in range(4)] == [first] * 4
    assert Event.objects.filter(kind=Event.Kind.VIEW).count() == 2


def test_a_later_visit_rotates_what_was_shown(tab, store):
    Placement.objects.create(store=store, name="for-you", title="For you", most_visits=1)
    tab.sign_up()
    before = suggested(tab.open(), "for-you")
    impressions.flush()
    del tab.cookies[f"visit-{store.pk}"]
    assert not set(before) & set(suggested(tab.open(), "for-you"))


def test_following_a_card_logs_a_click(tab):
    link = re.search(r'data-recommended="([^"]+)"><a href="([^"]+)"', tab.open().text)
    tab.get(link[2])
    impressions.flush()
    click = Click.objects.get()
    assert click.product.external_id == link[1]
    assert Impression.objects.get(pk=click.impression_id).placement == "for-you"


def test_not_for_me_refills_the_strip_and_can_be_undone(tab):
    first = suggested(tab.open(), "for-you")
    after = tab.press("dislike", first[0])
    assert first[0] not in suggested(after) and len(suggested(after, "for-you")) == 6
    assert suggested(tab.press("forget", first[0]), "for-you") == first


def test_ratings_bring_projections_and_the_latest_rating_counts(rated_store):
    tab = Tab(rated_store)
    assert "for you</span>" not in tab.open().text
    tab.press("rate", "jazz-0", 2)
    assert "for you</span>" in tab.press("rate", "jazz-0", 5).text
    assert re.findall(r':(\d)" [^>]*aria-pressed="true"', tab.view("jazz-0").text) == ["5"]


@pytest.mark.parametrize("sent", [{}, {"rate": "1:6"}, {"rate": "1"}, {"add": "9" * 30}])
def test_malformed_feedback_is_refused(tab, sent):
    before = Event.objects.count()
    assert tab.send("feedback/", **sent).status_code == 400
    assert Event.objects.count() == before


def test_a_reason_never_identifies_another_customer(rated_store):
    rebuild(rated_store, ["horting", "user-knn", "auto"])
    rated_store.is_demo = True
    rated_store.save()
    tab = Tab(rated_store)
    for number in range(6):
        tab.press("rate", f"jazz-{number}", 5), tab.press("rate", f"rock-{number}", 1)
    for engine in ("horting", "user-knn", "auto"):
        home = tab.send("engine/", engine=engine)
        reasons = re.findall(r'class="why"[^>]*>([^<]+)', home.text)
        explained = len(reasons) + sum(
            strip.count("data-recommended")
            for strip in home.text.split("<section")
            if 'class="shared-reason"' in strip
        )
        assert explained == len(suggested(home)) > 0
        assert not re.search(r"\bc\d+\b|example\.com", home.text)


def test_the_quiz_steers_the_first_strip_and_outlives_signing_up(tab):
    rock = Category.objects.get(name="Rock")
    assert "Take the taste quiz" in tab.open().text
    assert genres(cards(tab.send("quiz/", interest=[rock.pk, 10**30, "x"]))) == {"rock"}
    assert genres(suggested(tab.open(), "for-you")) == {"rock"}
    tab.sign_up()
    assert list(Customer.objects.get(name="Ada").interests.all()) == [rock]


def test_the_quiz_can_be_skipped(tab):
    assert "Take the taste quiz" not in tab.send("quiz/", skip="").text


def test_only_a_demo_store_lets_shoppers_switch_engine(tab, store):
    assert "Behind the scenes" not in tab.open().text
    assert tab.send("engine/", engine="best-sellers").status_code == 400
    store.is_demo = True
    store.save()
    tab.view("crime-0")
    assert "<td>best-sellers</td>" not in tab.open().text
    assert "<td>best-sellers</td>" in tab.send("engine/", engine="best-sellers").text


def test_an_advert_is_labelled_and_its_product_is_not_repeated(tab, store):
    first, today = suggested(tab.open())[0], timezone.now().date()
    days = {"starts_on": today - timedelta(1), "ends_on": today + timedelta(1)}
    campaign = Campaign.objects.create(store=store, sponsor="Acme", slots=["home"], **days)
    Creative.objects.create(campaign=campaign, headline="Hear it", product=product(store, first))
    home = tab.open()
    assert "Sponsored by Acme" in home.text and first not in cards(home)


def test_months_of_visits_without_cookies_are_pruned(tab, store):
    for _ in range(3):
        Tab(store).view("jazz-0")
    tab.view("rock-0", "rock-1"), tab.add("rock-1")
    customer = Tab(store)
    customer.sign_up(), customer.add("rock-2")
    act(store, "view", "crime-0", visit_id="sent-by-the-api")
    long_ago = timezone.now() - timedelta(days=90)
    Event.objects.update(timestamp=long_ago), Visitor.objects.update(seen_at=long_ago)
    queue_pruning()
    run_due()
    views = Event.objects.filter(kind=Event.Kind.VIEW).values_list("product__external_id")
    assert sorted(views) == [("crime-0",), ("rock-0",), ("rock-1",)]
    assert not Visitor.objects.exists()
    assert Basket.objects.get().customer.name == "Ada"
