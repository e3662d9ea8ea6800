import threading

from storefront.config import turns
from tests.nodes import Node


def test_a_request_waits_for_a_quick_one(monkeypatch):
    monkeypatch.setattr(turns, "MAX_WAIT_SECONDS", 60)
    gate, order = turns.Turns(), []
    assert gate.take()
    second = threading.Thread(target=lambda: order.append(gate.take()))
    second.start()
    second.join(0.05)
    order.append("first is done")
    gate.give_back()
    second.join()
    assert order == ["first is done", True]


def test_a_request_goes_past_a_slow_one():
    gate = turns.Turns()
    assert gate.take()
    assert not gate.take()


def test_requests_take_no_turns_over_a_network_database(tmp_path):
    node = Node(tmp_path, DATABASE_URL="postgres://ira@127.0.0.1/ira")  # never connected to
    assert "REQUESTS_TAKE_TURNS = False" in node.ira("diffsettings")
