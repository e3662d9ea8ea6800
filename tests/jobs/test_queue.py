import logging
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.utils import timezone
from kombu import Connection

from storefront.config.celery import app
from storefront.customers.models import Customer, Event
from storefront.jobs import dispatch, queue, scheduler
from storefront.jobs.clock import reset_future_times
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue, run, run_due
from storefront.jobs.registry import HANDLERS, Handler
from storefront.serving.tasks import queue_refreshes
from tests.api.calls import Caller
from tests.services import free_port
from tests.stores import product, two_aisle_store

pytestmark = pytest.mark.django_db
LONG_AGO = timezone.now() - timedelta(days=100)


@pytest.fixture
def work(monkeypatch):
    return lambda function: monkeypatch.setitem(HANDLERS, "work", Handler(function, "quick"))


@pytest.fixture
def delivered():
    """Takes the messages that the real broker holds, and counts them."""
    if not settings.REDIS_URL:
        dispatch.prepare_embedded_broker()

    def take():
        with app.connection_for_write() as broker:
            messages = iter(lambda: broker.default_channel.basic_get("quick", no_ack=True), None)
            return len(list(messages))

    take()
    return take


def raising(error):
    def fail(*_):
        raise error

    return fail


def test_a_waiting_job_is_not_queued_twice():
    first = enqueue("work", "shop", size=1)
    assert enqueue("work", "shop", size=1) == first
    assert first not in (enqueue("work", "shop", size=2), enqueue("work", "other", size=1))


def test_a_message_delivered_twice_runs_its_job_once(work):
    runs = []
    work(runs.append)
    job = enqueue("work")
    run(job.pk)
    run(job.pk)
    assert runs == [job]


@pytest.mark.django_db(transaction=True)
def test_a_job_queued_in_a_transaction_is_sent_on_commit_and_never_after_a_rollback(delivered):
    dispatch.wanted.clear()
    with pytest.raises(ZeroDivisionError), transaction.atomic():
        enqueue("work", "undone")
        raise ZeroDivisionError
    with transaction.atomic():
        enqueue("work")
        assert not dispatch.wanted.is_set()
    assert dispatch.wanted.is_set()
    dispatch.send_due()
    assert delivered() == 1


def test_a_lost_message_is_sent_again_but_a_backlog_does_not_multiply(delivered):
    job = enqueue("work")
    enqueue("work", "later", due_at=timezone.now() + timedelta(hours=1))
    for _ in range(2):
        for _ in range(3):
            dispatch.send_due()
            Job.objects.filter(pk=job.pk).update(sent_at=LONG_AGO)
        assert delivered() == 1


def test_a_rating_is_saved_while_the_broker_is_down_and_its_work_catches_up(
    client, delivered, monkeypatch
):
    store = two_aisle_store(customers=1)
    Customer.objects.update(refresh_at=None)
    monkeypatch.setattr(scheduler, "PERIODIC_TASKS", {queue_refreshes: timedelta(seconds=5)})
    rating = {"customer_id": "c0", "product_id": "rock-1", "event": "rating", "value": 5}
    with monkeypatch.context() as outage:
        nowhere = f"redis://127.0.0.1:{free_port()}"
        outage.setattr(app, "connection_for_write", lambda: Connection(nowhere))
        assert Caller(store).post("events", [rating]).status_code == 200
        assert client.post("/shop/feedback/", {"rate": f"{product(store, 'rock-2').pk}:4"}).url
        scheduler.Scheduler().tick(0)
    assert Event.objects.filter(kind=Event.Kind.RATING).count() == 2
    assert delivered() == 0

    scheduler.Scheduler().tick(0)
    assert delivered() == 1
    run_due()
    assert Customer.objects.get().refresh_at is None


def test_bad_input_fails_a_job_at_once_with_its_message(work):
    work(raising(ValidationError("No such store.")))
    enqueue("work")
    run_due()
    assert Job.objects.values_list("state", "message").get() == ("failed", "No such store.")


def test_a_failing_job_backs_off_then_fails_and_can_be_retried(work):
    work(raising(OSError("redis://:hunter2@broker refused")))
    job = enqueue("work")
    for attempt in range(1, queue.MAX_ATTEMPTS + 1):
        Job.objects.update(due_at=timezone.now())
        run_due()
        job.refresh_from_db()
        assert job.attempts == attempt
    assert (job.state, job.message) == ("failed", "OSError: redis://:***@broker refused")
    work(lambda job: None)
    queue.retry(Job.objects.all())
    run_due()
    assert Job.objects.get().state == "done"


def test_a_silent_workers_job_is_put_back_unless_it_keeps_killing_workers():
    for store, alive_at, attempts in [
        ("alive", timezone.now(), 1),
        ("silent", LONG_AGO, 1),
        ("fatal", LONG_AGO, queue.MAX_ATTEMPTS),
    ]:
        Job.objects.create(store=store, state="running", alive_at=alive_at, attempts=attempts)
    queue.release_timed_out()
    states = dict(Job.objects.values_list("store", "state"))
    assert states == {"alive": "running", "silent": "waiting", "fatal": "failed"}


def test_a_worker_that_lost_its_claim_does_not_record_the_outcome(work):
    work(lambda job: Job.objects.update(attempts=2, worker="another"))
    run(enqueue("work").pk)
    assert Job.objects.get().state == "running"


def test_periodic_tasks_keep_their_periods_and_a_failing_one_stops_no_other(monkeypatch, caplog):
    runs = []
    tasks = {raising(OSError()): timedelta(hours=1), lambda: runs.append(1): timedelta(seconds=20)}
    monkeypatch.setattr(scheduler, "PERIODIC_TASKS", tasks)
    ticking = scheduler.Scheduler()
    for second in range(50):
        ticking.tick(second)
    assert len(runs) == 3
    assert [record.levelno for record in caplog.records] == [logging.ERROR]


def test_old_jobs_sessions_and_failed_sign_ins_are_pruned():
    soon = timezone.now() + timedelta(days=1)
    for name, time in ("old", LONG_AGO), ("new", soon):
        for state in ("done", "failed"):
            Job.objects.create(store=name, state=state, finished_at=time)
        Session.objects.create(session_key=name, expire_date=time)
        AccessAttempt.objects.create(username=name, failures_since_start=1)
        AccessAttempt.objects.filter(username=name).update(attempt_time=time)
    run(enqueue("tidy").pk)
    assert list(Job.objects.exclude(kind="tidy").values_list("store", flat=True)) == ["new"] * 2
    assert (Session.objects.get().pk, AccessAttempt.objects.get().username) == ("new", "new")


@pytest.mark.skipif(bool(settings.REDIS_URL), reason="Redis keeps no consumed messages")
def test_pruning_the_embedded_broker_keeps_only_undelivered_messages(delivered):
    enqueue("work", "first")
    dispatch.send_due()
    delivered()
    enqueue("work", "second")
    dispatch.send_due()
    dispatch.prune_embedded_broker()
    with app.connection_for_write() as broker:
        assert broker.default_channel._query_all("quick").count() == 1
    assert delivered() == 1


@pytest.mark.skipif(bool(settings.REDIS_URL), reason="the embedded broker's pool")
def test_sending_gives_the_embedded_brokers_connection_back(delivered):
    with dispatch._broker() as broker:
        pool = broker.default_channel.session.get_bind().pool
        before = pool.checkedout()
        dispatch._length(broker, "quick")
    assert pool.checkedout() == before


@pytest.mark.parametrize("looks_its_store_up", [False, True])
def test_a_running_job_and_those_it_queues_follow_their_store_through_a_rename(
    work, looks_its_store_up
):
    def parent(job):
        Job.objects.filter(store="old").update(store="new")
        if looks_its_store_up and job.store == "old":
            raise ValidationError("There is no store 'old'.")
        enqueue("tidy", job.store)

    work(parent)
    enqueue("work", "old")
    run_due()
    Job.objects.update(due_at=timezone.now())
    run_due()
    assert list(Job.objects.values_list("store", "state")) == [("new", "done")] * 2


@pytest.mark.parametrize("step", [lambda job: job.report(0.5), lambda job: enqueue("x", job.store)])
def test_a_running_job_ends_quietly_when_it_is_deleted_with_its_store(work, step, caplog):
    went_on = []
    work(lambda job: [Job.objects.all().delete(), step(job), went_on.append(job)])
    run(enqueue("work", "shop").pk)
    assert not (went_on or Job.objects.exists())
    assert logging.ERROR not in [record.levelno for record in caplog.records]


def test_jobs_go_on_after_a_clock_that_was_set_ahead_is_put_right(work, monkeypatch):
    now = timezone.now()
    work(raising(OSError()))
    with monkeypatch.context() as wrong:
        ahead = now + timedelta(days=365)
        wrong.setattr(timezone, "now", lambda: ahead)
        run(enqueue("work", "retried").pk)
    Job.objects.update(created_at=now)
    Job.objects.create(kind="work", store="queued", created_at=ahead, due_at=ahead, sent_at=ahead)
    Job.objects.create(kind="work", store="orphan", state="running", alive_at=ahead)
    enqueue("work", "planned", due_at=now + timedelta(hours=1))
    work(lambda job: None)

    assert reset_future_times in scheduler.PERIODIC_TASKS
    reset_future_times()
    for minutes in (1, 2):
        monkeypatch.setattr(timezone, "now", lambda later=now + timedelta(minutes=minutes): later)
        queue.release_timed_out()
        run_due()

    assert Job.objects.exclude(state="done").get().store == "planned"
    assert not Job.objects.filter(Q(created_at=ahead) | Q(sent_at=ahead))
