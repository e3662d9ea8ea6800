import threading

from storefront.config import turns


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
