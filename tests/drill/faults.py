"""Each fault waits until it has bitten, then lifts what an operator would have to lift."""

import os
import signal
import sqlite3
import time
from contextlib import closing, suppress

from tests.drill.traffic import again
from tests.services import wait_until

OUTAGE_SECONDS = 6


def ask_for_rebuild(traffic):
    again(traffic.browser().call, "rebuild", {})


def kill_a_worker_in_mid_rebuild(site, traffic):
    (worker,) = site.node.descendants("worker slow")
    ask_for_rebuild(traffic)

    def frozen_in_a_build():
        if not site.jobs("kind = 'build' AND state = 'running'"):
            return False
        os.kill(worker, signal.SIGSTOP)
        if site.jobs("kind = 'build' AND state = 'running'"):
            return True
        os.kill(worker, signal.SIGCONT)
        return False

    wait_until(frozen_in_a_build, 300)
    os.kill(worker, signal.SIGKILL)
    wait_until(lambda: site.jobs("kind = 'build' AND (attempts > 1 OR message LIKE '%died%')"))


def kill_a_web_process(site, traffic):
    victim, *others = site.node.web_processes()
    os.kill(victim, signal.SIGKILL)
    wait_until(lambda: set(site.node.web_processes()) - {victim, *others})
    time.sleep(OUTAGE_SECONDS)


def stop_the_broker(site, traffic):
    """Ratings are saved and answered meanwhile."""
    before = len(traffic.ratings)
    with closing(sqlite3.connect(site.node.home / "broker.sqlite3", timeout=20)) as embedded:
        site.redis.stop() if site.redis else embedded.execute("BEGIN EXCLUSIVE")
        time.sleep(2 * OUTAGE_SECONDS)
        wait_until(lambda: len(traffic.ratings) > before)
    if site.redis:
        site.redis.start()


def stop_the_database(site, traffic):
    """The embedded database lives in the site's processes, so all of those are killed."""
    with traffic.outage():
        if site.postgres:
            site.postgres.stop()
            time.sleep(OUTAGE_SECONDS)
            site.postgres.start()
        else:
            for pid in [site.node.process.pid, *site.node.descendants()]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            site.node.process.wait()
            site.node.serve("--workers", 2)


def truncate_the_snapshot_files(site, traffic):
    site.settle()
    damaged = site.snapshots()
    for file in (site.node.home / "files" / "snapshots").rglob("*.npy"):
        os.truncate(file, 100)
    wait_until(lambda: site.snapshots() - damaged, 300)
    site.settle()
    assert not site.snapshots() & damaged


def make_the_snapshot_folder_fail(site, traffic):
    """A file takes the folder's place, which stops even root from writing."""
    time.sleep(OUTAGE_SECONDS)  # the web processes map the last build
    folder, serving = site.node.home / "files" / "snapshots", site.snapshots()
    aside = folder.rename(folder.with_name("aside"))
    folder.touch()
    ask_for_rebuild(traffic)
    wait_until(lambda: site.jobs("kind = 'rebuild' AND state = 'waiting' AND attempts > 1"), 300)
    assert site.snapshots() == serving
    folder.unlink()
    aside.rename(folder)
    wait_until(lambda: site.snapshots() - serving, 300)


FAULTS = [
    kill_a_worker_in_mid_rebuild,
    kill_a_web_process,
    stop_the_broker,
    stop_the_database,
    truncate_the_snapshot_files,
    make_the_snapshot_folder_fail,
]
