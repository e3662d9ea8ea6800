"""`python -m tests.production.sample_database` saves a small database of this version, as SQL.

Run it at each release, and keep the older files: every later version must open them whole.
"""

import os
import sqlite3
from contextlib import closing
from datetime import date
from decimal import Decimal
from importlib.metadata import version
from pathlib import Path

import django

FOLDER = Path(__file__).parent / "databases"


def fill():
    from django.contrib.auth.models import User
    from django.utils import timezone

    from storefront.api.models import ApiKey
    from storefront.campaigns import models as campaigns
    from storefront.catalogue.models import Alias
    from storefront.customers import models as customers
    from storefront.customers.checkout import place_order
    from storefront.customers.privacy import erase
    from storefront.jobs.queue import enqueue
    from storefront.serving import models as serving
    from tests.stores import act, product, two_aisle_store

    store = two_aisle_store(rated=True, customers=6)
    jazz, named = product(store, "jazz-1"), {"store": store, "name": "Été ☀"}
    period = {"starts_on": date(2026, 6, 1), "ends_on": date(2026, 8, 31)}
    erase(customers.Customer.objects.get(external_id="c5"))
    customer = customers.Customer.objects.get(external_id="c0")
    customer.user, customer.demographics = User.objects.create_user("c0"), {"age": 41}
    customer.save()
    act(store, "view", "rock-2", visit_id="a-visit", event_id="an-event")
    basket = customers.Basket.objects.create(store=store, customer=customer)
    basket.fill({jazz.pk: 2})
    place_order(store, basket.pk, basket.stamp, Decimal(22), "a-visit")
    Alias.objects.create(store=store, product=jazz, code="JAZZ-1-LP")
    ApiKey(store=store).issue()
    serving.Rule.objects.create(action="boost", **named).products.add(jazz)
    serving.Placement.objects.create(store=store, name="for-you", title="Picked for you")
    serving.EngineOptions.objects.create(store=store, engine="best-sellers")
    serving.Impression.objects.create(key="a-list", store=store, shown_at=timezone.now())
    serving.Click.objects.create(store=store, impression_id="a-list", product=jazz)
    campaigns.PromotionList.objects.create(**named).products.add(jazz)
    campaigns.Experiment.objects.create(**named)
    campaigns.Mailing.objects.create(**named).products.add(jazz)
    plan = campaigns.RevenuePlan.objects.create(**named, **period)
    campaigns.Quota.objects.create(plan=plan, product=jazz)
    campaign = campaigns.Campaign.objects.create(sponsor="A label", **named, **period)
    campaigns.Creative.objects.create(campaign=campaign, headline="New jazz")
    enqueue("rebuild", store.slug)


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    os.environ.pop("TEST_DATABASE_URL", None)
    django.setup()
    from django.db import connection

    from storefront.config.commands import prepare_database

    prepare_database()
    fill()
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as database:
        dump = "".join(f"{statement}\n" for statement in database.iterdump())
    (FOLDER / f"{version('ira-storefront')}.sql").write_text(dump, "utf-8")
