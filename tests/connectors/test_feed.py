from datetime import timedelta

import pytest
from django.core.management import CommandError
from django.db.models import F
from werkzeug import Response

from storefront.catalogue.models import Store
from storefront.connectors.models import Reading, Source
from storefront.connectors.tasks import queue_due_syncs
from storefront.jobs.models import Job
from tests.connectors.stores import ira, offered, problems, product, work

ALL = {f"p{number}" for number in range(10)}


def feed(ids, sold_out=(), price="9.50 CHF"):
    items = "".join(
        f"<item><g:id>{id_}</g:id><title>Lamp {id_}</title><link>https://shop.example/{id_}</link>"
        f"<g:price>{price if id_ == 'p0' else '9.50 CHF'}</g:price>"
        f"<g:availability>{'out_of' if id_ in sold_out else 'in'}_stock</g:availability></item>"
        for id_ in sorted(ids)
    )
    return f'<rss xmlns:g="http://base.google.com/ns/1.0"><channel>{items}</channel></rss>'


@pytest.fixture
def connected(db, server):
    server.body = feed(ALL)
    assert "hush" not in ira("connect", "outdoor", "feed", f"{server.url}/feed.xml?token=hush")
    ira("sync", "outdoor")
    return server


def test_a_feed_is_read_when_it_is_due_and_what_leaves_it_is_no_longer_offered(connected):
    assert offered() == ALL and Store.objects.get().currency == "CHF"
    connected.body = feed(ALL - {"p1"}, sold_out={"p2"})
    queue_due_syncs()
    assert not Job.objects.filter(kind="sync").exists()
    Source.objects.update(sync_at=F("sync_at") - timedelta(minutes=30))
    queue_due_syncs()
    work()
    assert offered() == ALL - {"p1", "p2"}
    connected.body = feed(ALL)
    ira("sync", "outdoor")
    assert offered() == ALL


@pytest.mark.parametrize("body", ["", feed([]), feed(ALL)[:900], "<html>Sorry</html>", None])
def test_a_broken_feed_changes_nothing(connected, body):
    connected.interfere = lambda request: Response(body, 404 if body is None else 200)
    with pytest.raises(CommandError) as error:
        ira("sync", "outdoor")
    assert offered() == ALL and "hush" not in f"{error.value} {problems()}"


def test_a_much_smaller_feed_is_believed_only_after_a_day(connected):
    connected.body = feed({"p0", "p1"})
    ira("sync", "outdoor")
    assert offered() == ALL and "8 of its 10 products" in problems()
    Reading.objects.update(shrunk_since=F("shrunk_since") - timedelta(days=1))
    ira("sync", "outdoor")
    assert offered() == {"p0", "p1"} and not problems()


def test_an_unreadable_item_keeps_its_product(connected):
    connected.body = feed(ALL, price="ask us")
    ira("sync", "outdoor")
    assert offered() == ALL and product("p0").price == 9.5 and "'p0'" in problems()


def test_a_private_address_is_refused_and_makes_no_store(db, server, settings):
    settings.PRIVATE_SOURCE_HOSTS = []
    with pytest.raises(CommandError, match="PRIVATE_SOURCE_HOSTS"):
        ira("connect", "outdoor", "feed", server.url)
    assert not Store.objects.exists() and not server.requests
