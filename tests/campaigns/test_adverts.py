"""The advertising engine."""

from datetime import timedelta
from decimal import Decimal

import pytest

from storefront.campaigns.adverts import advert_for
from storefront.campaigns.models import AdvertSchedule, Campaign
from storefront.catalogue.models import Product, Store
from storefront.serving.models import Impression
from storefront.serving.models.rules import Rule, Segment, today
from tests.campaigns.simulated import advert_outcome, book_genres, make_campaign, shopper, work
from tests.shop.shopping import Tab
from tests.stores import act


@pytest.fixture
def store(plain_store):
    return plain_store


def browse(store, clock, count, hours=1):
    seen = [advert_for(shopper(store, visit=f"{clock.now}{n}"), "home") for n in range(count)]
    clock.pass_(hours=hours)
    work(store)
    return [advert and advert.headline for advert in seen]


def test_the_schedule_meets_guarantees_and_earns_more_clicks_than_even_rotation(store, clock):
    book_genres(store, days=2, a_day=1_200)
    exposures, clicks = advert_outcome(store, clock, 2, 1_200, 8, scheduled=True)
    campaigns = list(Campaign.objects.all())
    assert all(each.exposures == exposures[each.name] >= each.guaranteed for each in campaigns)
    assert sum(each.clicks for each in campaigns) == clicks
    Campaign.objects.update(ends_on=today(store) + timedelta(days=2))
    AdvertSchedule.objects.get().delete()
    _, even_clicks = advert_outcome(store, clock, 2, 1_200, 8, scheduled=False)
    assert clicks > 1.15 * even_clicks


def test_reloads_second_clicks_and_second_tallies_count_once(store, client):
    prices = {"price_per_exposure": Decimal("0.01"), "price_per_click": Decimal("0.5")}
    campaign = make_campaign(store, "jazz-1", **prices)
    for _ in range(3):
        advert = advert_for(shopper(store, "c0", "v1"), "home")
        assert client.get(advert.url).url == "/shop/products/jazz-1/"
        work(store)
    campaign.refresh_from_db()
    assert (campaign.exposures, campaign.clicks, campaign.earned) == (1, 1, Decimal("0.51"))
    assert not Impression.objects.filter(customer__isnull=False).exists()
    assert client.get(advert.url[:-3] + "x/").status_code == 404


def test_an_advert_keeps_to_its_slots_segment_and_days(store, clock):
    buyers = Segment.objects.create(store=store, name="Buyers", standing="buyer")
    make_campaign(store, "jazz-1", days=1, segment=buyers)
    assert advert_for(shopper(store, "c1"), "home").sponsor == "A label"
    assert advert_for(shopper(store, "c1"), "basket") is None
    assert advert_for(shopper(store), "home") is None
    clock.pass_(days=1)
    assert advert_for(shopper(store, "c1"), "home") is None


def test_a_block_for_guests_leaves_the_advert_to_customers(store, clock):
    creative = make_campaign(store, "jazz-1").creatives.get()
    guests = Segment.objects.create(store=store, name="Guests", standing="guest")
    block = Rule.objects.create(store=store, name="No", action="block", segment=guests)
    block.products.add(creative.product)
    advert_for(shopper(store, "c1"), "home")
    assert browse(store, clock, 2) == [None, None]
    assert advert_for(shopper(store, "c1"), "home").headline == "jazz-1"


def test_an_oversold_schedule_names_what_it_cannot_meet(store, clock, merchandiser):
    make_campaign(store, "jazz-1", guaranteed=1_000_000)
    browse(store, clock, 10)
    assert "jazz-1 falls short by 999,520" in merchandiser.get("/console/shop/adverts/").text


def test_a_campaign_that_ends_sooner_is_served_first(store, clock):
    make_campaign(store, "jazz-1", days=1, guaranteed=2_300)
    make_campaign(store, "rock-1", days=3, guaranteed=3_000, price_per_exposure=1)
    browse(store, clock, 100)
    assert set(browse(store, clock, 100)) == {"jazz-1"}
    assert not any(each.shortfall for each in Campaign.objects.all())


def test_the_mix_prefers_the_better_paid_and_stops_at_its_maximum(store, clock):
    make_campaign(store, "jazz-1", price_per_exposure=1)
    make_campaign(store, "rock-1", price_per_exposure=2)
    browse(store, clock, 20)
    assert set(browse(store, clock, 20)) == {"rock-1"}
    Campaign.objects.filter(name="rock-1").update(max_exposures=20)
    work(store)
    assert set(browse(store, clock, 20)) == {"jazz-1"}


def test_a_sponsor_is_not_charged_on_its_own_products_page(store):
    campaign = make_campaign(store, "jazz-1", slots=["product"])
    tab = Tab(store)
    assert "Sponsored by" not in tab.view("jazz-1").text
    work(store)
    campaign.refresh_from_db()
    assert campaign.exposures == 0 and "Sponsored by" in tab.view("jazz-2").text


@pytest.mark.parametrize("who", ["c1", None])
@pytest.mark.parametrize("verdict", [{"kind": "dislike"}, {"kind": "rating", "value": 1}])
def test_an_advert_never_shows_a_rejected_product(store, who, verdict):
    make_campaign(store, "jazz-1")
    act(store, product_id="jazz-1", customer_id=who, visit_id="v1", **verdict)
    assert advert_for(shopper(store, who or "", "v1"), "home") is None
    assert advert_for(shopper(store, "c2", "v2"), "home")


def test_an_advert_leads_to_its_products_own_url_and_never_to_a_shop_that_is_off(store, client):
    make_campaign(store, "jazz-1")
    link = advert_for(shopper(store), "home").url
    Store.objects.update(shop_enabled=False)
    gone = client.get(link)
    assert gone.status_code == 410 and "/shop/" not in gone.text
    Product.objects.update(url="https://example.com/jazz")
    assert client.get(link).url == "https://example.com/jazz"
