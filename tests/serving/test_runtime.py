"""What a process holds of a store follows every write, and rereads only what changed."""

from datetime import timedelta

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.db.models import F
from django.utils import timezone
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from recommender.data.words import Words
from storefront.catalogue.models import Alias, Category, Product, Store
from storefront.customers.admin.activity import delete_events
from storefront.customers.models import Customer, Event
from storefront.customers.recording import mark_changed
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue, run_due
from storefront.serving import statements, web
from storefront.serving.models import Impression, Placement, Rule, Snapshot
from storefront.serving.pipeline import impressions
from storefront.serving.pipeline.rules import active_rules
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime import engines
from storefront.serving.runtime.state import Runtime, runtimes, store_state
from storefront.serving.training import evaluation_tasks, upkeep
from storefront.serving.training.rebuild import rebuild
from tests.campaigns import simulated
from tests.serving.test_pipeline import answer, ids
from tests.stores import act, build, product, sell_together, two_aisle_store

WRITES = {
    "save": lambda row, jazz: (setattr(row, "name", f"{row.name} live"), row.save()),
    "sell out": lambda row, jazz: Product.objects.filter(pk=row.pk).update(stock=0),
    "bulk": lambda row, jazz: (
        setattr(row, "price", 3),
        Product.objects.bulk_update([row], ["price"]),
    ),
    "delete": lambda row, jazz: row.delete(),
    "list": lambda row, jazz: row.categories.add(jazz),
    "unlist": lambda row, jazz: jazz.products.remove(row),
    "clear": lambda row, jazz: jazz.products.clear(),
    "alias": lambda row, jazz: Alias.objects.get_or_create(store=row.store, product=row, code="x"),
    "unalias": lambda row, jazz: row.aliases.all().delete(),
    "rename category": lambda row, jazz: (setattr(jazz, "name", f"c{row.pk}"), jazz.save()),
    "new": lambda row, jazz: Product.objects.bulk_create(
        [Product(store=row.store, external_id=f"new-{row.pk}", name="Fresh")], ignore_conflicts=True
    ),
}


def held(state):
    stock, words = state.availability, state.words
    size = len(state.catalogue.by_pk) and max(state.catalogue.by_pk.values()) + 1
    return (
        state.catalogue.listings[:size],
        state.catalogue.lattice.paths,
        np.nan_to_num(stock.price[:size], nan=-1).tolist(),
        stock.offered[:size].tolist(),
        words.vocabulary.tolist(),
        words.counts[:size].toarray().tolist(),
    )


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(list(WRITES)), st.integers(0, 3)), max_size=5))
def test_after_any_writes_a_patched_state_equals_one_read_afresh(db, writes):
    store = Store.objects.filter(slug="shop").first() or two_aisle_store(customers=0)
    for name, number in writes:
        held(store_state("shop"))
        WRITES[name](product(store, f"rock-{number}"), Category.objects.order_by("pk")[1])
    patched = held(store_state("shop"))
    runtimes.clear()
    assert patched == held(store_state("shop"))


@given(
    st.lists(st.text("ab ", max_size=9), max_size=5),
    st.dictionaries(st.integers(0, 6), st.text("abc ", max_size=9)),
)
def test_replacing_texts_gives_the_index_that_building_afresh_would(texts, changes):
    patched = Words.of(texts).replaced(changes, 7)
    afresh = Words.of((dict(enumerate(texts)) | changes).get(at, "") for at in range(7))
    assert patched.vocabulary.tolist() == afresh.vocabulary.tolist()
    assert np.allclose(patched.vectors.toarray(), afresh.vectors.toarray())


def test_a_stock_update_keeps_every_other_part_and_every_other_store(store):
    two_aisle_store("other", customers=0)
    before, other = store_state("shop"), store_state("other")
    rules, words = active_rules(before), before.words
    Product.objects.filter(store=store, external_id="jazz-1").update(stock=0, price=F("price") + 1)
    after = store_state("shop")
    assert not after.availability.offered[product(store, "jazz-1").index]
    assert after.catalogue is before.catalogue and after.engines is before.engines
    assert active_rules(after) is rules and after.words is words
    assert store_state("other") is other


def test_an_index_is_never_given_twice_even_through_a_stale_copy_of_the_store(store):
    last = Product.objects.create(store=store, external_id="a", name="A")
    last.delete()
    store.save()
    assert Product.objects.create(store=store, external_id="b", name="B").index == last.index + 1


def test_a_restored_database_is_read_afresh(store):
    Product.objects.filter(external_id="jazz-1").update(active=False)
    assert ids(store, among=["jazz-1"]) == []
    Product._base_manager.update(active=True, revision=0)
    Store.objects.update(product_revision=0)
    assert ids(store, among=["jazz-1"]) == ["jazz-1"]


def test_jobs_follow_a_renamed_store_and_go_with_a_deleted_one(store):
    enqueue("rebuild", "shop")
    store.slug = "boutique"
    store.save()
    assert Job.objects.get().store == "boutique"
    Store.objects.all().delete()
    assert not Job.objects.exists()


def test_a_storage_time_out_is_retried_and_asks_for_no_rebuild(store, monkeypatch):
    def time_out(*args):
        raise TimeoutError

    monkeypatch.setattr(engines, "RETRY_SECONDS", 0)
    with monkeypatch.context() as outage:
        outage.setattr(default_storage, "open", time_out)
        assert {item.engine for item in answer(store, "c0").items} == {"catalogue"}
    assert {item.engine for item in answer(store, "c0").items} == {"auto"}
    assert not Job.objects.exists()


def test_a_web_process_serves_its_old_engines_and_words_until_it_has_swapped(store, monkeypatch):
    monkeypatch.setattr(Runtime, "lagging", True)
    old = store_state("shop").engines.get("auto").build
    assert ids(store, keywords="fresh") == []
    Product.objects.create(store=store, external_id="new", name="Fresh")
    build(store, "auto")
    assert store_state("shop").engines.get("auto").build == old
    assert ids(store, among=["new"]) == ["new"] and ids(store, viewed=["new"])
    web.Refresher().turn()
    assert store_state("shop").engines.get("auto").build != old
    assert ids(store, keywords="fresh") == ["new"]


def test_a_web_process_drops_the_stores_that_nobody_uses(db, monkeypatch):
    for number in range(6):
        store_state(Store.objects.create(slug=f"s{number}", name="Shop").slug)
    monkeypatch.setattr(web, "IDLE_SECONDS", 0)
    web.Refresher().turn()
    assert sorted(runtimes) == ["s2", "s3", "s4", "s5"]


def test_a_snapshot_taken_under_a_clock_set_ahead_does_not_stop_daily_rebuilds(store):
    Snapshot.objects.update(created_at=timezone.now() + timedelta(days=400))
    upkeep.queue_nightly_rebuilds()
    assert Job.objects.filter(kind="rebuild").count() == 1


def test_a_row_that_the_database_rejects_costs_no_other_impression(store):
    for visit in "abc":
        simulated.strip(store, "c0", visit)
    impressions._buffer[1] = impressions._buffer[1]._replace(tag="\ud800")
    impressions.flush()
    assert sorted(Impression.objects.values_list("visit_id", flat=True)) == ["a", "c"]
    assert not impressions._buffer


def test_the_frequency_cap_holds_however_busy_the_shopper_is_elsewhere(store):
    Placement.objects.create(store=store, name="for-you", title="For you", most_visits=2)
    first = [simulated.ids(store, "c0", visit, top=2) for visit in "ab"][-1]
    for _ in range(300):
        simulated.strip(store, "c0", "c", "api", tag=str(_))
    impressions.flush()
    assert not set(simulated.ids(store, "c0", "d", top=2)) & set(first)


def test_a_reason_never_names_a_hidden_product(store):
    Product.objects.create(store=store, external_id="post", name="POSTAGE", active=False)
    sell_together(store, "post", "rock-1", orders=20)
    act(store, "purchase", "post", "newcomer")
    build(store, "item-knn")
    first = answer(store, "newcomer", engine="item-knn").items[0]
    assert (first.product_id, first.reason) == ("rock-1", "Chosen along with your picks")


def test_an_unbuilt_store_calls_no_product_similar_to_itself(db):
    store = two_aisle_store(customers=0)
    items = answer(store, viewed=["jazz-1"], repeats=True, top=36).items
    assert "Jazz title 1" in items[0].reason
    assert "Jazz title 1" not in next(item.reason for item in items if item.product_id == "jazz-1")


def test_no_list_holds_one_name_twice_or_the_name_of_the_pages_product(store):
    Product.objects.filter(external_id__in=["jazz-1", "jazz-2", "jazz-3"]).update(
        name="Blue  TRAIN"
    )
    Product.objects.filter(external_id="jazz-4").update(name="Blue Train")
    twins = {f"jazz-{number}" for number in range(1, 5)}
    assert len(twins.intersection(ids(store, top=36))) == 1
    similar = simulated.ids(
        store, name="similar", products=[product(store, "jazz-1").index], top=12
    )
    assert similar and twins.isdisjoint(similar)


@pytest.mark.parametrize(("per_family", "bags"), [(None, 3), (1, 1), (0, 6)])
def test_a_strip_holds_few_of_one_family(store, per_family, bags):
    family = [f"bag-{colour}" for colour in "red blue pink green gold grey teal".split()]
    for id_ in family:
        Product.objects.create(store=store, external_id=id_, name=f"Jumbo {id_}", price=2)
    sell_together(store, *family)
    build(store, "auto")
    Placement.objects.create(
        store=store, name="complete-basket", title="Add", per_family=per_family
    )
    found = simulated.ids(store, name="complete-basket", basket=family[:1])
    assert (len(found), len(set(found) & set(family))) == (6, bags)


def test_a_rule_saved_with_its_products_applies_to_the_next_list(store):
    rule = Rule.objects.create(store=store, name="No", action="block")
    first = ids(store)[0]
    rule.products.add(product(store, first))
    assert first not in ids(store)
    Rule.objects.update(enabled=False)
    assert first in ids(store)


def history_of(customer_id):
    history = load_context(store_state("shop"), customer_id).history
    return history.product.tolist(), history.kind.tolist()


@pytest.mark.parametrize("then", ["nothing", "a retry", "a deletion"])
def test_reading_only_a_customers_new_events_gives_their_whole_history(store, monkeypatch, then):
    act(store, "view", "rock-1", "c0", event_id="once")
    act(store, "purchase", "rock-2", "c0", timestamp=timezone.now() - timedelta(days=10))
    if then == "a retry":
        act(store, "view", "rock-1", "c0", event_id="once")
    elif then == "a deletion":
        delete_events(Event.objects.filter(customer__external_id="c0", order_id="o0-0"))
    with monkeypatch.context() as patch:
        if then == "nothing":
            patch.delattr(statements, "history")
        found = history_of("c0")
    mark_changed([Customer.objects.get(external_id="c0").pk])
    assert found == history_of("c0") and len(found[0]) == (5 if then == "a deletion" else 8)


def test_a_stores_first_build_has_its_engines_compared_and_a_short_history_is_no_failure(
    store, monkeypatch
):
    monkeypatch.setattr(evaluation_tasks, "MIN_EVENTS", 100)
    Event.objects.update(timestamp=timezone.now())
    for _ in range(2):
        rebuild(store, ["auto"])
        run_due()
    job = Job.objects.get(kind="evaluate")
    assert job.state == "done" and "trading days" in job.message
