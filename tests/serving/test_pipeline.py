"""The pipeline, from database rows to a finished list."""

from datetime import timedelta

import pytest
from django.core.exceptions import ValidationError
from django.utils import timezone

from storefront.catalogue.models import Category, Product, Store
from storefront.customers.models import Customer, Event
from storefront.customers.privacy import erase
from storefront.customers.recording import NewEvent, record
from storefront.jobs.queue import run_due
from storefront.serving.models import Impression, Placement, Rule
from storefront.serving.pipeline import impressions
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime.state import store_state
from storefront.serving.tasks import queue_refreshes
from storefront.serving.training.rebuild import queue_prestoring, rebuild
from tests.campaigns import simulated
from tests.stores import act, product, two_aisle_store


def answer(store, customer="", visit="", viewed=(), basket=None, **request):
    state = store_state(store.slug)
    find = state.catalogue.find_ids
    if "among" in request:
        request["among"] = find(request["among"])
    shopper = load_context(state, customer, visit, find(viewed), basket and find(basket))
    return recommend(shopper, ListRequest(**request))


def ids(*args, **ask):
    return [item.product_id for item in answer(*args, **ask).items]


def genres(product_ids):
    return {product_id.split("-")[0] for product_id in product_ids}


def bought(store, customer):
    events = Event.objects.filter(store=store, customer__external_id=customer)
    return list(events.values_list("product__external_id", flat=True))


def prestore_all(store):
    queue_prestoring(store)
    run_due()


def test_separate_tastes_get_different_lists(store):
    assert genres(ids(store, "c0", top=4)) == {"jazz"}
    assert genres(ids(store, "c2", top=4)) == {"crime"}


def test_what_was_bought_returns_only_when_repeats_are_allowed(store):
    assert not set(ids(store, "c0", top=36)) & set(bought(store, "c0"))
    assert set(bought(store, "c0")) <= set(ids(store, "c0", top=36, repeats=True))


def test_a_promotion_list_is_never_padded(store):
    assert ids(store, "c0", among=[bought(store, "c0")[0], "crime-3"], top=5) == ["crime-3"]


def test_a_customer_who_owns_everything_gets_an_empty_list(store):
    for each in Product.objects.all():
        act(store, "purchase", each.external_id, "c0")
    assert ids(store, "c0") == []


def test_an_unknown_customer_gets_a_fallback_that_says_so(store):
    assert {item.engine for item in answer(store, "nobody").items} == {"best-sellers"}


def test_the_basket_is_not_recommended_and_nothing_comes_twice(store):
    found = ids(store, basket=["jazz-1", "jazz-2"], top=36)
    assert len(found) == len(set(found)) == 34
    assert genres(found[:5]) == {"jazz"}


def test_a_guests_views_change_the_very_next_list(store):
    for number in range(3):
        act(store, "view", f"rock-{number}", visit_id="v1")
    found = answer(store, visit="v1", top=4)
    assert genres(item.product_id for item in found.items) == {"rock"}
    assert "Rock title" in found.items[0].reason


def test_the_context_climbs_the_lattice_nearer_results_first(store):
    jazz = Category.objects.get(name="Jazz")
    found = answer(store, "c2", context=[jazz.pk], top=26)
    order = [item.product_id.split("-")[0] for item in found.items]
    assert order == ["jazz"] * 12 + ["rock"] * 12 + ["crime"] * 2
    assert found.context == [["Music > Jazz"], ["Music"], []]


def test_keywords_supply_the_candidates(store):
    assert genres(ids(store, "c0", keywords="CRIMES", top=30)) == {"crime"}
    assert ids(store, "c0", keywords="zeppelin") == []


def test_a_threshold_is_a_projected_rating_in_a_rating_store(rated_store):
    everything = answer(rated_store, "c0", top=36).items
    ratings = sorted(item.rating for item in everything)
    threshold = (ratings[-4] + ratings[-5]) / 2
    passing = ids(rated_store, "c0", threshold=threshold, top=36)
    assert passing == [item.product_id for item in everything if item.rating > threshold]
    assert len(passing) == 4


def test_a_prestored_list_equals_the_live_one_until_the_customer_acts(store):
    live = answer(store, "c0", top=5)
    prestore_all(store)
    stored = answer(store, "c0", top=5)
    assert (live.prestored, stored.prestored) == (False, True)
    assert stored.items == live.items
    act(store, "purchase", stored.items[0].product_id, "c0")
    assert not answer(store, "c0", top=5).prestored
    queue_refreshes()
    run_due()
    refreshed = answer(store, "c0", top=5)
    assert refreshed.prestored
    assert stored.items[0].product not in [item.product for item in refreshed.items]


@pytest.mark.parametrize("change", ["hide", "sell out", "delete"])
def test_a_prestored_product_that_goes_is_replaced_at_once(store, change):
    prestore_all(store)
    first = product(store, ids(store, "c0", top=3)[0])
    first.active, first.stock = change != "hide", 0 if change == "sell out" else None
    first.delete() if change == "delete" else first.save()
    found = ids(store, "c0", top=3)
    assert len(found) == 3 and first.external_id not in found


def test_a_product_newer_than_the_snapshot_has_neighbours_at_once(store):
    Product.objects.create(store=store, external_id="new", name="Fresh jazz")
    assert genres(ids(store, viewed=["new"], top=4)) == {"jazz"}
    assert ids(store, keywords="fresh") == ["new"]


def test_a_product_newer_than_the_snapshot_comes_before_the_climb(store):
    crime = Category.objects.get(name="Crime")
    newest = Product.objects.create(store=store, external_id="crime-new", name="Fresh")
    newest.categories.add(crime)
    assert genres(ids(store, "c0", context=[crime.pk], top=13)) == {"crime"}


def test_a_store_with_no_snapshot_or_no_products_still_answers(db):
    assert len(ids(two_aisle_store(), "c0")) == 10
    assert ids(Store.objects.create(slug="bare", name="Bare")) == []


def test_a_customer_who_opted_out_gets_what_a_stranger_gets(store):
    customer = Customer.objects.get(external_id="c0")
    customer.personalised = False
    customer.save()
    assert ids(store, "c0") == ids(store)


def test_rotation_ignores_reloads_and_rests_what_earlier_visits_saw(store):
    Placement.objects.create(store=store, name="for-you", title="For you", rest_hours=24)

    def ids(*who):
        return simulated.ids(*who, top=2)

    first = ids(store, "c0", "v1")
    impressions.flush()
    assert ids(store, "c0", "v1") == first
    assert not set(ids(store, "c0", "v2")) & set(first)
    Impression.objects.update(shown_at=timezone.now() - timedelta(days=2))
    assert ids(store, "c0", "v3") == first


def test_pipeline_takes_at_most_three_statements(store, django_assert_max_num_queries):
    act(store, "view", "jazz-1", "c0", visit_id="v1")
    simulated.strip(store, "c0", "v1")
    with django_assert_max_num_queries(3):
        assert simulated.strip(store, "c0", "v1").items


@pytest.mark.parametrize("bad", [{"top": -1}, {"top": 10**9}, {"engine": "magic"}])
def test_a_bad_question_names_its_field(store, bad):
    with pytest.raises(ValidationError) as raised:
        answer(store, **bad)
    assert list(raised.value.message_dict) == list(bad)


@pytest.mark.parametrize("verdict", [{"kind": "dislike"}, {"kind": "rating", "value": 1}])
def test_a_product_viewed_and_then_rejected_brings_no_more_like_it(store, verdict):
    act(store, "view", "crime-1", "c0", visit_id="v")
    act(store, product_id="crime-1", customer_id="c0", visit_id="v", **verdict)
    assert genres(ids(store, "c0", "v", top=3, follow_visit=True)) == {"jazz"}


@pytest.mark.parametrize("engine", ["auto", "buy-again"])
def test_a_panned_purchase_is_not_offered_again(store, engine):
    rebuild(store, [engine])
    first = ids(store, "c0", engine=engine, repeats=True)[0]
    act(store, "rating", first, "c0", value=1)
    assert first not in ids(store, "c0", engine=engine, repeats=True, top=5)


def test_a_score_threshold_never_swaps_personal_results_for_best_sellers(store):
    scores = [item.score for item in answer(store, "c0").items]
    assert ids(store, "c0", threshold=scores[1]) == ids(store, "c0", top=2)
    assert ids(store, "c0", threshold=0.99) == []


@pytest.mark.parametrize("customer", ["", "c0"])
def test_a_boost_reaches_a_product_that_no_engine_scored(store, customer):
    rule = Rule.objects.create(store=store, name="Launch", action="boost", factor=1000)
    rule.products.add(Product.objects.create(store=store, external_id="new", name="Novelty"))
    first = answer(store, customer).items[0]
    assert (first.product_id, first.rule, first.engine) == ("new", "Launch", "catalogue")


def test_a_visits_id_does_not_reveal_a_customer_who_opted_out(store):
    act(store, "purchase", "crime-1", "c0", visit_id="v")
    Customer.objects.filter(external_id="c0").update(personalised=False)
    assert answer(store, visit="v").items == answer(store).items


def test_a_list_still_in_the_buffer_is_not_logged_for_an_erased_customer(store):
    for customer in ("c0", "c1", ""):
        simulated.strip(store, customer)
    erase(Customer.objects.get(external_id="c0"))
    impressions.flush()
    assert set(Impression.objects.values_list("customer__external_id", flat=True)) == {"c1", None}
    assert Impression.objects.count() == 2


@pytest.mark.parametrize("cookies", [True, False])
def test_a_crawler_changes_neither_the_clock_nor_the_best_sellers(store, cookies):
    before, span = ids(store), store_state(store.slug).engines.snapshot.data.span
    last = product(store, ids(store, top=36)[-1])
    visits = ["bot"] * 10_000 if cookies else [f"bot{number}" for number in range(100)]
    record(store, [NewEvent(Event.Kind.VIEW, last.pk, visit_id=each) for each in visits])
    rebuild(store, ["auto"])
    assert store_state(store.slug).engines.snapshot.data.span == pytest.approx(span, abs=2)
    assert last.external_id not in ids(store)
    assert len(set(ids(store)) & set(before)) >= 9


def test_one_view_does_not_turn_bought_together_into_browsed_together(store):
    act(store, "view", "rock-1", visit_id="v")
    rebuild(store, ["sequence"])
    assert "Bought together" in answer(store, viewed=["jazz-1"], engine="sequence").items[0].reason


def test_the_same_list_is_logged_once_in_a_visit(store):
    first, reloaded, later = (simulated.strip(store, "c0", visit).id for visit in "aab")
    impressions.flush()
    assert first == reloaded != later
    assert Impression.objects.count() == 2
