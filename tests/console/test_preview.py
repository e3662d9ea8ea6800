"""The console's preview shows the cards of the shop's own page."""

import pytest

from storefront.customers.models import Customer
from storefront.serving.models import Impression, Placement, Rule
from storefront.serving.pipeline import impressions
from tests.campaigns.simulated import make_campaign
from tests.shop.shopping import Tab, suggested
from tests.stores import act, build, product, sell_together


@pytest.fixture
def previewed(store, admin_client):
    sell_together(store, "jazz-1", "crime-2")
    build(store, "auto", "similar", "bought-together")
    make_campaign(store, "rock-3", slots=["home", "product", "basket"])
    Rule.objects.create(store=store, name="Pin", action="pin").products.add(
        product(store, "crime-7")
    )

    def preview(placement, **scene):
        asked = {
            f"scene-{name}": value for name, value in (scene | {"placement": placement}).items()
        }
        found = admin_client.get("/console/shop/rules/", asked).context["preview"]
        assert found.after
        return [item.product_id for item in found.after]

    return preview


def test_a_guests_preview_is_a_first_visits_page(previewed, store):
    assert previewed("for-you") == suggested(Tab(store).open(), "for-you")
    page = Tab(store).view("jazz-1")
    for name in ("bought-together", "similar", "for-you"):
        assert previewed(name, product="jazz-1") == suggested(page, name)


def test_a_customers_preview_follows_their_visit_basket_and_frequency_cap(previewed, store):
    Placement.objects.create(store=store, name="for-you", title="For you", rest_hours=24)
    earlier, tab = Tab(store), Tab(store)
    earlier.sign_up()
    who = Customer.objects.get(email="ada@example.com").external_id
    act(store, "purchase", "rock-5", who)
    earlier.open()
    tab.sign_in(), tab.view("rock-1", "rock-2"), tab.add("jazz-4")
    impressions.flush()
    logged = Impression.objects.count()
    home, basket = (previewed(name, customer=who) for name in ("for-you", "complete-basket"))
    beside = previewed("for-you", customer=who, product="jazz-1")
    impressions.flush()
    assert Impression.objects.count() == logged
    assert home == suggested(tab.open(), "for-you")
    assert basket == suggested(tab.open("basket/"), "complete-basket")
    assert beside == suggested(tab.view("jazz-1"), "for-you")
