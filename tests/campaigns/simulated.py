"""Simulated traffic through the real serving path and the real worker, on a simulated clock."""

import random
from collections import Counter
from contextlib import contextmanager
from datetime import UTC, datetime, time, timedelta
from unittest import mock

from django.test import Client
from django.utils import timezone

from storefront.campaigns.adverts import advert_for
from storefront.campaigns.models import Campaign, Creative, Quota, RevenuePlan
from storefront.campaigns.page_server import PageServer
from storefront.catalogue.models import Category
from storefront.jobs.queue import enqueue, run_due
from storefront.serving.models.rules import Segment, today
from storefront.serving.pipeline import impressions
from storefront.serving.pipeline.placements import KINDS, PlacementCall, with_cap
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import store_state
from tests.stores import GENRES, product

OWN_GENRE_RATE, OTHER_RATE = 0.12, 0.03


class Clock:
    def __init__(self):
        self.now = datetime.combine(timezone.now().date() + timedelta(days=1), time(), UTC)

    def pass_(self, **time):
        self.now += timedelta(**time)


@contextmanager
def simulated_clock():
    """Starts at the coming midnight."""
    clock = Clock()
    with mock.patch("django.utils.timezone.now", lambda: clock.now):
        yield clock


def shopper(store, customer="", visit="", basket=()):
    state = store_state(store.slug)
    basket, capped = state.catalogue.find_ids(basket), with_cap(state, KINDS)
    return load_context(state, customer, visit, basket=basket, capped_placements=capped)


def strip(store, customer="", visit="", name="for-you", basket=(), preview=False, **call):
    """What the shop would show, or None."""
    server = PageServer(shopper(store, customer, visit, basket), preview)
    return server.serve(PlacementCall(name, **call))


def ids(*args, **parts):
    return [item.product_id for item in strip(*args, **parts).items]


def work(store):
    impressions.flush()
    enqueue("tally", store.slug)
    run_due()


def make_plan(store, quotas, days=2, **fields):
    """`quotas` gives each product's minimum, or its minimum and maximum."""
    dates = {"starts_on": today(store), "ends_on": today(store) + timedelta(days=days - 1)}
    plan = RevenuePlan.objects.create(store=store, name="Plan", **dates | fields)
    for product_id, limits in quotas.items():
        least, most = limits if isinstance(limits, tuple) else (limits, None)
        Quota.objects.create(
            plan=plan, product=product(store, product_id), minimum=least, maximum=most
        )
    return plan


def make_campaign(store, product_id, days=2, **fields):
    dates = {"starts_on": today(store), "ends_on": today(store) + timedelta(days=days - 1)}
    usual = {"name": product_id, "sponsor": "A label", "slots": ["home"], **dates}
    campaign = Campaign.objects.create(store=store, **usual | fields)
    Creative.objects.create(
        campaign=campaign, headline=product_id, product=product(store, product_id)
    )
    return campaign


def visits(store, clock, days, a_day, rounds_a_day, seed, after_round=work):
    """Yields a customer's number (None for a guest) and a visit. Some come far more often."""
    rng = random.Random(seed)
    people = [None, *range(45)]
    keenness = [20, *(rng.lognormvariate(0, 1) for _ in range(45))]
    count = a_day // rounds_a_day
    for round_ in range(days * rounds_a_day):
        for at, number in enumerate(rng.choices(people, keenness, k=count)):
            yield number, f"visit-{seed}-{round_}-{at}"
            clock.pass_(days=1 / rounds_a_day / count)
        after_round(store)
    clock.pass_(minutes=1)
    after_round(store)


def plan_impressions(store, clock, days, a_day, rounds_a_day, seed=0):
    seen = Counter()
    for number, visit in visits(store, clock, days, a_day, rounds_a_day, seed):
        seen.update(ids(store, "" if number is None else f"c{number}", visit))
    return seen


def book_genres(store, days, a_day):
    """A campaign and a segment for each genre, and a dull campaign. Half of it all is promised."""
    traffic = days * a_day
    for genre in GENRES:
        category = Category.objects.get(store=store, name=genre.title())
        Segment.objects.create(store=store, name=genre, bought_in=category)
        make_campaign(store, f"{genre}-0", days, guaranteed=traffic // 10, price_per_click=1)
    make_campaign(store, "crime-1", days, guaranteed=traffic // 5, price_per_click=1)


def advert_outcome(store, clock, days, a_day, rounds_a_day, scheduled, seed=0):
    """Exposures by campaign, and all clicks. Shoppers click their own genre's advert most."""
    rng, client, exposures, clicks = random.Random(seed), Client(), Counter(), 0
    after_round = work if scheduled else lambda _: impressions.flush()
    for number, visit in visits(store, clock, days, a_day, rounds_a_day, seed, after_round):
        advert = advert_for(shopper(store, "" if number is None else f"c{number}", visit), "home")
        exposures[advert.headline] += 1
        own = number is not None and advert.headline == f"{list(GENRES)[number % 3]}-0"
        if rng.random() < (OWN_GENRE_RATE if own else OTHER_RATE):
            client.get(advert.url, headers={"Host": "localhost"})
            clicks += 1
    return exposures, clicks
