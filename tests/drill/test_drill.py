"""`make drill`: faults and load on real servers, all of them the drill's own, on loopback."""

import subprocess
import time
from contextlib import ExitStack

import pytest

from recommender.registry import ENGINES
from tests import services
from tests.drill.faults import FAULTS, ask_for_rebuild
from tests.drill.site import STORE, Site, write_events
from tests.drill.traffic import Browser, Traffic
from tests.nodes import Node

pytestmark = pytest.mark.drill


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


def servers(stack):
    assert services.installed(), "the drill needs PostgreSQL and Redis installed"
    kinds = (services.Postgres, services.Redis)
    return [stack.enter_context(services.running(kind)) for kind in kinds]


def one_machine(stack, folder, *back_end):
    files = (folder / "home" / "files").as_uri()  # on either back end, where faults can reach them
    site = Site(stack.enter_context(Node(folder / "home", STORAGE_URL=files)), folder, *back_end)
    site.node.serve("--workers", 2)
    services.wait_until(site.snapshots, 300)
    site.settle()
    return site


@pytest.mark.parametrize("back_end", ["sqlite", "postgres"])
def test_faults_lose_nothing_and_mend_themselves(stack, tmp_path, back_end):
    site = one_machine(stack, tmp_path, *servers(stack) if back_end == "postgres" else ())
    with Traffic(site, clients=4) as traffic:
        for fault in FAULTS:
            print(f"\n{back_end}: {fault.__name__.replace('_', ' ')}", end="", flush=True)
            fault(site, traffic)
    print()
    site.settle(kinds="")
    traffic.check_ledger()
    print(f"{len(site.jobs('TRUE'))} jobs, all done")


def test_32_clients_during_a_rebuild_and_an_import_see_no_error_on_sqlite(stack, tmp_path):
    site = one_machine(stack, tmp_path)
    more = write_events(tmp_path / "more.csv", orders=25_000, seed=1)
    with Traffic(site, clients=32) as traffic:
        ask_for_rebuild(traffic)
        load = site.node.popen("load", STORE, more, stderr=subprocess.PIPE, stdout=subprocess.PIPE)
        time.sleep(60)
        _, errors = load.communicate()
    assert load.returncode == 0, errors
    traffic.check_ledger()
    assert set(traffic.statuses) <= {200, 202, 303}
    assert "database is locked" not in site.node.log.read_text()


def answers(node, key):
    """Each question is about another customer, since what one was shown rests for a while."""
    questions = [f"engine={name}{extra}" for name in ENGINES for extra in ("", "&basket=p0")] * 5
    browser = Browser(node.port, key)
    return [
        browser.call(f"recommendations?customer=c{number}&{question}")["items"]
        for number, question in enumerate(questions)
    ]


def test_two_workers_and_two_web_nodes_answer_as_one_machine(stack, tmp_path):
    alone = one_machine(stack, tmp_path)
    alone.settle(kinds="")
    expected = answers(alone.node, alone.key)
    alone.node.stop()

    nodes = [stack.enter_context(Node(tmp_path / f"node-{n}")) for n in range(4)]
    site = Site(nodes[0], tmp_path, *servers(stack))
    for node in nodes:
        node.environment = nodes[0].environment | {"IRA_HOME": str(node.home)}
        stack.callback(node.stop)  # before the servers
    for node in nodes[:2]:
        node.start("worker")
    services.wait_until(site.snapshots, 300)
    site.settle(kinds="")
    assert len(set(site.column("SELECT worker FROM jobs_job WHERE kind = 'build'"))) == 2
    for node in nodes[2:]:
        assert answers(node.serve("--web-only", "--workers", 1), site.key) == expected
    assert len({(node.home / "secret-key").read_text() for node in nodes}) == 1
    print(
        f"\n{len(expected)} answers agree, from {len({a[0]['engine'] for a in expected})} engines"
    )
