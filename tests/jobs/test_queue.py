import logging
from datetime import timedelta

import pytest
from axes.models import AccessAttempt
from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone
from kombu import Connection

from storefront.config.celery import app
from storefront.customers.models import Customer, Event
from storefront.jobs import dispatch, queue, scheduler
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue, run, run_due
from storefront.jobs.registry import HANDLERS, Handler
from storefront.jobs.watchdog import Watchdog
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
    """Takes the job ids that the real broker holds."""
    if not settings.REDIS_URL:
        dispatch.prepare_embedded_broker()

    def take():
        with app.connection_for_write() as broker:
            messages = iter(lambda: broker.default_channel.basic_get("quick", no_ack=True), None)
            return [message.payload[0][0] for message in messages]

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
        job = enqueue("work")
        assert not dispatch.wanted.is_set()
    assert dispatch.wanted.is_set()
    dispatch.send_due()
    assert delivered() == [job.pk]


def test_a_lost_message_is_sent_again_but_a_backlog_does_not_multiply(delivered):
    job = enqueue("work")
    enqueue("work", "later", due_at=timezone.now() + timedelta(hours=1))
    for _ in range(2):
        for _ in range(3):
            dispatch.send_due()
            Job.objects.filter(pk=job.pk).update(sent_at=LONG_AGO)
        assert delivered() == [job.pk]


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
    assert delivered() == []

    scheduler.Scheduler().tick(0)
    (job,) = delivered()
    run(job)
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
    waiting = enqueue("work", "second")
    dispatch.send_due()
    dispatch.prune_embedded_broker()
    with app.connection_for_write() as broker:
        assert broker.default_channel._query_all("quick").count() == 1
    assert delivered() == [waiting.pk]


@pytest.mark.skipif(bool(settings.REDIS_URL), reason="the embedded broker's pool")
def test_sending_gives_the_embedded_brokers_connection_back(delivered):
    with dispatch._broker() as broker:
        pool = broker.default_channel.session.get_bind().pool
        before = pool.checkedout()
        dispatch._length(broker, "quick")
    assert pool.checkedout() == before


def test_a_worker_is_deaf_only_when_idle_for_long_beside_its_own_queues_work():
    enqueue("rebuild", "shop")
    idle, busy, other = Watchdog("slow"), Watchdog("slow"), Watchdog("quick")
    busy.busy = True
    assert not idle.is_deaf(idle.well_at + 10)
    assert [each.is_deaf(each.well_at + 60) for each in (idle, busy, other)] == [True, False, False]
