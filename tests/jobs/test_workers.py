"""Real Celery workers, on whichever database and broker the tests run on."""

import os
import re
import signal

import pytest
from django.conf import settings
from django.db import connection

from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from tests import services
from tests.nodes import Node, alive
from tests.services import wait_until


@pytest.fixture
def node(transactional_db, tmp_path):
    name, server = connection.settings_dict["NAME"], settings.DATABASE_URL.rpartition("/")[0]
    with Node(
        tmp_path / "home",
        DJANGO_SETTINGS_MODULE="tests.jobs.site.settings",
        DATABASE_URL=f"{server or 'sqlite://'}/{name}",
        REDIS_URL=settings.REDIS_URL,
    ) as node:
        yield node


def reaches(job, state):
    return wait_until(Job.objects.filter(pk=job.pk, state=state).first)


def test_a_killed_worker_is_replaced_and_its_job_finishes_while_short_ones_go_on(node, tmp_path):
    slow = enqueue("wait-for-file", path=str(tmp_path / "go"))
    node.start("worker")
    reaches(slow, "running")
    for kind in ("note", "urgent-note"):
        reaches(enqueue(kind, path=str(tmp_path / "notes")), "done")

    (worker,) = node.descendants("worker slow")
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: not alive(worker))
    (tmp_path / "go").touch()

    assert reaches(slow, "done").attempts == 2


def test_one_signal_stops_everything_and_puts_the_running_job_back(node, tmp_path):
    slow = enqueue("wait-for-file", path=str(tmp_path / "never"))
    node.serve("--workers", 1)
    reaches(slow, "running")
    family = node.descendants()
    assert len(family) >= 4

    assert node.stop() == 0

    wait_until(lambda: not any(map(alive, family)), 5)
    slow.refresh_from_db()
    assert (slow.state, slow.attempts) == ("waiting", 0)


def test_two_schedulers_run_each_job_once_and_workers_end_with_their_supervisor(node, tmp_path):
    notes = [tmp_path / f"notes-{number}" for number in range(20)]
    with Node(tmp_path / "other", **node.environment | {"IRA_HOME": str(node.home)}) as other:
        node.start("worker", "--queue", "quick")
        other.start("worker", "--queue", "quick")
        workers = [wait_until(each.descendants)[0] for each in (node, other)]
        jobs = [enqueue("note", path=str(path)) for path in notes]
        for job in jobs:
            reaches(job, "done")
        node.process.kill()
        wait_until(lambda: not alive(workers[0]), 20)
        assert alive(workers[1])
    assert [path.read_text() for path in notes] == [f"{job.pk}\n" for job in jobs]


@pytest.mark.skipif(not settings.REDIS_URL, reason="a fault of Redis as the broker")
def test_workers_whose_jobs_end_while_redis_is_down_take_jobs_when_it_returns(node, tmp_path):
    def occupy_every_worker(name):
        jobs = [enqueue("wait-for-file", f"store-{n}", path=str(tmp_path / name)) for n in range(3)]
        return jobs, {reaches(job, "running").worker for job in jobs}

    with services.running(services.Redis) as redis:
        node.environment["REDIS_URL"] = redis.url
        node.start("worker", *["--queue", "slow"] * 3)
        jobs, workers = occupy_every_worker("first")
        redis.stop()
        (tmp_path / "first").touch()
        for job in jobs:
            reaches(job, "done")
        wait_until(lambda: len(re.findall("broker lost|Couldn't ack", node.log.read_text())) >= 3)
        redis.start()

        assert occupy_every_worker("second")[1] == workers  # none had to be restarted
        (tmp_path / "second").touch()
        node.stop()
