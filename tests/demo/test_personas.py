"""Each described shopper's whole home page suits their description when the demo opens."""

from collections import defaultdict

import pytest
from django.test import Client

from storefront.catalogue.models import Product
from storefront.customers.models import Customer
from storefront.demo import opening
from storefront.demo.script import read_script
from storefront.demo.seeding import seed
from storefront.serving.models import Impression
from storefront.serving.pipeline import impressions
from tests.campaigns.simulated import ids
from tests.stores import DEMO_END, act

pytestmark = pytest.mark.django_db
GENRES = {  # each with its counterpart in another medium
    "Books > Crime": ["Videos > Crime and Noir"],
    "Books > Children's": ["Videos > Family"],
    "CDs > Rock": [],
    "CDs > Classical": [],
    "Videos > Comedy": [],
}


def products_under(store, paths):
    listed = Product.objects.filter(store=store).values_list("pk", "categories__path")
    return {pk for pk, path in listed if any(f"{path} >".startswith(f"{p} >") for p in paths)}


def suitable(store, persona):
    """What their taste likes or, for a contrarian, scorns, and what goes with that."""
    script = read_script(store.slug)
    taste = script.tastes[persona.taste]
    paths = list(taste.dislikes if persona.rater == "contrary" else taste.likes)
    for path in paths:  # it grows
        for bought, wanted in script.follows.items():
            paths += [each for each in wanted if path.startswith(bought) and each not in paths]
    return products_under(store, paths)


def home_page(store, customer):
    """The products of each placement."""
    client = Client()
    client.post(f"/{store.slug}/shop-as/", {"customer": customer.external_id})
    impressions.flush()
    before = set(Impression.objects.values_list("pk", flat=True))
    client.get(f"/{store.slug}/")
    impressions.flush()
    lists = defaultdict(list)
    for shown in Impression.objects.exclude(pk__in=before):
        lists[shown.placement] += map(int, shown.products.split())
    return lists


@pytest.mark.parametrize(("slug", "customers"), [("media", 1_000), ("computers", 400)])
def test_the_demo_opens_with_pages_that_suit_its_shoppers(slug, customers):
    store = seed(slug, customers=customers, until=DEMO_END)
    opening.build_first(store)
    for persona in read_script(slug).personas:
        customer = Customer.objects.get(store=store, name=f"{persona.name} (simulated)")
        lists, wanted = home_page(store, customer), suitable(store, persona)
        page = [product for products in lists.values() for product in products]
        assert len(wanted.intersection(lists["for-you"])) >= 4, persona.name
        assert len(wanted.intersection(page)) >= 0.7 * len(page), persona.name
    for genre, kindred in GENRES.items() if slug == "media" else ():
        titles = Product.objects.filter(pk__in=products_under(store, [genre])).order_by("pk")
        for title in titles[:3]:
            act(store, "rating", title.external_id, genre, value=5, visit_id=genre)
        listed = Product.objects.filter(external_id__in=ids(store, genre, visit=genre))
        assert listed.filter(pk__in=products_under(store, [genre, *kindred])).count() >= 4, genre
