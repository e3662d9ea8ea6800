"""Snapshots under faults: overlap, damage, failing storage, erasure and time."""

import os
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.utils import timezone

from recommender.registry import ENGINES
from storefront.customers.models import Customer
from storefront.customers.privacy import erase
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue, run, run_due
from storefront.serving import snapshot_files
from storefront.serving.models import Build, Click, Impression, PrestoredList, Snapshot
from storefront.serving.pipeline.recommend import recommend
from storefront.serving.pipeline.request import ListRequest
from storefront.serving.pipeline.shopper import load_context
from storefront.serving.runtime import state
from storefront.serving.runtime.engines import current_builds
from storefront.serving.training import upkeep
from storefront.serving.training.building import build_engine, take_snapshot
from storefront.serving.training.pruning import prune
from storefront.serving.training.rebuild import rebuild
from tests.stores import act, product, two_aisle_store

LONG_AGO = timezone.now() - timedelta(days=100)


@pytest.fixture(autouse=True)
def files(settings, tmp_path, monkeypatch):
    """A data folder of the test's own, and two engines for a whole rebuild."""
    settings.IRA_HOME = tmp_path
    (tmp_path / "scratch").mkdir()
    use_storage(
        settings, "django.core.files.storage.FileSystemStorage", location=tmp_path / "files"
    )
    monkeypatch.setattr("recommender.registry.ENGINES", two_engines())
    monkeypatch.setattr("storefront.serving.training.rebuild.FIRST", tuple(two_engines()))
    return tmp_path / "files" / "snapshots"


@pytest.fixture(params=["small", "large"])
def any_size(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(snapshot_files, "CACHED_FROM_BYTES", 0)


def two_engines():
    return {name: ENGINES[name] for name in ("best-sellers", "auto")}


def use_storage(settings, backend, **options):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": backend, "OPTIONS": options}}


def answer(store, restarted=False):
    if restarted:
        state.runtimes.clear()
    shopper = load_context(
        state.store_state(store.slug), "c0", viewed=[product(store, "jazz-1").index]
    )
    return [(item.product_id, item.engine) for item in recommend(shopper, ListRequest(top=3)).items]


def serving(store):
    return {name: build.snapshot for name, build in current_builds(store).items()}


def truncate_all(folder):
    for file in folder.rglob("*.npy"):
        file.chmod(0o600)
        os.truncate(file, 10)


def test_a_rebuild_fans_out_by_engine_and_prestores_by_shard(db, monkeypatch):
    monkeypatch.setattr("storefront.serving.training.rebuild.CUSTOMERS_PER_SHARD", 20)
    enqueue("rebuild", two_aisle_store().slug)
    run_due()
    kinds = list(Job.objects.filter(state="done").order_by("pk").values_list("kind", flat=True))
    assert kinds == ["rebuild", "build", "build", "prestore", "prestore", "prestore"]
    assert PrestoredList.objects.count() == 45


@pytest.mark.parametrize("pruned_meanwhile", [False, True])
def test_of_two_overlapping_rebuilds_the_one_with_newer_data_is_published(store, pruned_meanwhile):
    older = take_snapshot(store)
    act(store, "purchase", "rock-1", "c0")
    newer = take_snapshot(store)
    for name in ("best-sellers", "auto"):
        build_engine(newer, name)
    if pruned_meanwhile:
        prune(store)
    build_engine(older, "auto")
    enqueue("build", store.slug, snapshot=older.pk, engine="best-sellers")
    run_due()
    assert set(serving(store).values()) == {newer}
    assert not Job.objects.exclude(state="done").exists()


def test_an_overtaken_rebuild_builds_what_the_newer_one_left_out(db):
    store = two_aisle_store()
    older = take_snapshot(store)
    newer = rebuild(store, ["best-sellers"])
    assert build_engine(older, "auto").snapshot == newer


def test_a_machine_with_no_common_disk_gives_the_same_answers(any_size, store, settings, tmp_path):
    expected = answer(store)
    use_storage(settings, "storefront.storage.database.DatabaseStorage")
    rebuild(store)
    settings.IRA_HOME = tmp_path / "another"
    (settings.IRA_HOME / "scratch").mkdir(parents=True)
    assert answer(store, restarted=True) == expected


def test_a_file_truncated_while_in_use_harms_no_answer_and_is_rebuilt(any_size, store, files):
    expected, before = answer(store), serving(store)
    truncate_all(files)
    assert answer(store) == expected
    upkeep.rebuild_damaged_snapshots()
    run_due()
    assert serving(store)["auto"] != before["auto"]
    assert answer(store, restarted=True) == expected


def test_a_process_that_starts_on_a_damaged_snapshot_answers_and_has_it_rebuilt(store, files):
    expected = answer(store)
    truncate_all(files)
    assert len(answer(store, restarted=True)) == 3
    run_due()
    assert answer(store) == expected


@pytest.mark.parametrize("any_size", ["large"], indirect=True)
def test_a_damaged_cache_is_fetched_again(any_size, store):
    expected = answer(store)
    state.runtimes.clear()
    truncate_all(snapshot_files.cache_folder())
    assert answer(store) == expected
    assert not Job.objects.exists()


@pytest.mark.parametrize("writes_that_succeed", [1, 7])
def test_failed_writes_leave_the_last_build_serving_and_no_litter(
    store, files, monkeypatch, writes_that_succeed
):
    expected, before, save = answer(store), serving(store), default_storage.save
    room = iter(range(writes_that_succeed))

    def save_until_full(name, content):
        if next(room, None) is None:
            raise OSError(28, "No space left on device")
        return save(name, content)

    enqueue("rebuild", store.slug)
    with monkeypatch.context() as disk:
        disk.setattr(default_storage, "save", save_until_full)
        run_due()
    assert (serving(store), answer(store, restarted=True)) == (before, expected)
    assert all((part / "sizes.json").exists() for part in files.glob("*/*"))
    Job.objects.update(due_at=timezone.now())
    run_due()
    assert serving(store)["auto"] != before["auto"]
    assert not Job.objects.exclude(state="done").exists()


def known_customers(store):
    now = state.store_state(store.slug)
    return {len(now.engines.get(name).snapshot.keys.customer_pks) for name in now.engines.builds}


def test_a_rebuild_of_one_engine_takes_an_erased_customer_out_of_all(store, files):
    erase(Customer.objects.get(external_id="c3"))
    rebuild(store, ["best-sellers"])
    assert set(serving(store)) == {"best-sellers", "auto"}
    assert known_customers(store) == {44}
    assert len(list(files.iterdir())) == 1


def test_an_engine_that_failed_to_rebuild_stops_serving_an_erased_customer(store):
    erase(Customer.objects.get(external_id="c3"))
    build_engine(take_snapshot(store), "best-sellers")
    prune(store)
    assert known_customers(store) == {44}
    run_due()
    assert set(serving(store)) == {"best-sellers", "auto"}


def test_many_rebuilds_and_a_deleted_store_leave_only_what_serves(any_size, store, files):
    gone = two_aisle_store("gone")
    rebuild(gone, ["best-sellers"])
    gone.delete()
    for _ in range(3):
        rebuild(store, ["best-sellers"])
    run(enqueue("prune").pk)
    upkeep.prune_cache()
    assert Build.objects.count() == Snapshot.objects.count() == 2
    for folder in (files, *snapshot_files.cache_folder().parent.glob("cache")):
        assert len(list(folder.glob("*"))) == 2
        assert len(list(folder.glob("*/*"))) == 6  # data, keys and one engine in each


def test_the_shown_log_and_its_clicks_are_kept_for_ninety_days(store):
    jazz = product(store, "jazz-1")
    for key, time in ("old", LONG_AGO), ("new", timezone.now() - timedelta(days=89)):
        Impression.objects.create(key=key, store=store, shown_at=time)
        Click.objects.create(store=store, impression_id=key, product=jazz, clicked_at=time)
    run(enqueue("prune").pk)
    assert (Impression.objects.get().key, Click.objects.get().impression_id) == ("new", "new")


def test_a_day_old_snapshot_is_rebuilt_once_however_many_schedulers_ask(store):
    upkeep.queue_nightly_rebuilds()
    assert not Job.objects.exists()
    Snapshot.objects.update(created_at=LONG_AGO)
    for _ in range(3):
        upkeep.queue_nightly_rebuilds()
        run(Job.objects.order_by("pk").last().pk)
    assert Job.objects.filter(kind="rebuild").count() == 1


def test_a_build_whose_snapshot_an_upgrade_dropped_has_the_store_rebuilt(store):
    enqueue("build", store.slug, snapshot=serving(store)["auto"].pk, engine="auto")
    Snapshot.objects.all().delete()
    run_due()
    assert set(serving(store)) == {"best-sellers", "auto"}
