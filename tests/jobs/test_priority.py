from datetime import timedelta

import pytest
from django.utils import timezone

from storefront.jobs.models import Job
from storefront.jobs.priority import next_job, waits_for
from storefront.jobs.queue import enqueue, run_due, run_next
from storefront.jobs.registry import HANDLERS, QUEUES, Handler

pytestmark = pytest.mark.django_db


@pytest.fixture
def runs(monkeypatch):
    """The stores of the jobs that ran. Each queue has a kind of job of its own name."""
    stores = []
    for queue in QUEUES:
        work = Handler(lambda job, **_: stores.append(job.store), queue)
        monkeypatch.setitem(HANDLERS, queue, work)
    return stores


def start(job):
    Job.objects.filter(pk=job.pk).update(state="running", alive_at=timezone.now())


@pytest.mark.parametrize("kind", ["mail", "tally", "import", "plan"])
def test_what_a_person_waits_for_goes_before_builds_and_needs_no_slow_worker(kind):
    for number in range(5):
        enqueue("build", f"store-{number}")
    awaited = enqueue(kind, "store-4")
    assert next_job(["urgent", "slow"]) == next_job(["urgent"]) == awaited.pk


def test_stores_take_turns_and_a_latecomer_is_next(runs):
    for store, count in ("a", 4), ("b", 2):
        for number in range(count):
            enqueue("slow", store, number=number)
    for _ in range(3):
        run_next()
    enqueue("slow", "c")
    run_due()
    assert "".join(runs) == "abacbaa"


def test_a_job_does_not_run_beside_its_duplicate(runs):
    start(enqueue("urgent", "a", number=1))
    again, other = enqueue("urgent", "a", number=1), enqueue("urgent", "a", number=2)
    run_due()
    assert Job.objects.get(state="done") == other
    assert waits_for(again) == "It starts when the same job, now running, has finished."


def test_a_job_of_an_unknown_kind_fails():
    enqueue("unheard-of")
    run_next(["quick"])
    assert "no job of the kind" in Job.objects.get(state="failed").message


def test_a_waiting_job_says_what_it_waits_for(runs):
    first, *_ = [enqueue("slow", "a", number=number) for number in range(9)]
    start(first)
    first.refresh_from_db()
    assert waits_for(first) == ""
    assert waits_for(enqueue("slow", "b")) == (
        "It is waiting for “Slow” in another store to finish, and for up to 1 job ahead of it."
    )
    urgent = enqueue("urgent", "b")
    assert waits_for(urgent) == "It is next."
    later = enqueue("quick", due_at=timezone.now() + timedelta(seconds=150))
    assert waits_for(later) == "It starts 2\N{NO-BREAK SPACE}minutes from now."
    Job.objects.update(alive_at=None)
    urgent.due_at -= timedelta(minutes=1)
    assert "none is taking jobs" in waits_for(urgent)
