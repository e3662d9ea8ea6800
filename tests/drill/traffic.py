"""Shoppers who read, rate, order and post events, and keep a ledger of what was acknowledged."""

import json
import random
import re
import threading
import time
from collections import Counter
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from http.cookies import SimpleCookie
from ipaddress import IPv4Address
from itertools import count
from urllib.parse import urlencode

from storefront.customers.models import Event
from tests.drill.site import CUSTOMERS, PRODUCTS, STORE

API = f"/api/v1/stores/{STORE}"
ADDRESSES = count(1)
PAUSE_SECONDS = 0.05


class UnansweredError(Exception):
    """A broken connection or a 5xx."""


class Browser:
    def __init__(self, port, key, statuses=None):
        self.port, self.key, self.cookies = port, key, {}
        self.statuses = [] if statuses is None else statuses
        self.address = str(IPv4Address("10.0.0.0") + next(ADDRESSES))  # as a proxy would tell it

    def send(self, path, body=None, **headers):
        headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        headers["X-Forwarded-For"] = self.address
        try:
            with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
                connection.request("GET" if body is None else "POST", path, body, headers)
                response = connection.getresponse()
                response.text = response.read().decode()
        except (OSError, HTTPException) as error:
            self.statuses.append(type(error).__name__)
            raise UnansweredError(f"{path}: {error!r}") from error
        self.statuses.append(response.status)
        if response.status >= 500:
            raise UnansweredError(f"{path}: {response.status}")
        assert response.status < 400, f"{path}: {response.status} {response.text[:200]}"
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: each.coded_value for name, each in SimpleCookie(cookie).items()}
        return response

    def submit(self, page, **fields):
        body = urlencode(fields | {"csrfmiddlewaretoken": self.cookies["csrftoken"]})
        form = {"Content-Type": "application/x-www-form-urlencoded"}
        return self.send(f"/{STORE}/{page}/", body, **form)

    def call(self, path, body=None):
        headers = {"Authorization": f"Bearer {self.key}", "Content-Type": "application/json"}
        text = None if body is None else json.dumps(body)
        return json.loads(self.send(f"{API}/{path}", text, **headers).text)


class Traffic:
    def __init__(self, site, clients):
        self.site, self.serial, self.stopping = site, count(), threading.Event()
        self.products = site.column("SELECT id FROM catalogue_product ORDER BY id")
        self.threads = [threading.Thread(target=self.shop, args=[n]) for n in range(clients)]
        self.statuses, self.faults, self.outages = [], [], []
        self.events, self.orders, self.ratings = [], [], []

    def __enter__(self):
        for thread in self.threads:
            thread.start()
        return self

    def __exit__(self, *_):
        self.stopping.set()
        for thread in self.threads:
            thread.join()

    def browser(self):
        return Browser(self.site.node.port, self.site.key, self.statuses)

    @contextmanager
    def outage(self):
        """While the database is down, no page need answer."""
        self.outages.append(span := [time.monotonic(), float("inf")])
        yield
        span[1] = time.monotonic()

    def shop(self, seed):
        rng = random.Random(seed)
        while not self.stopping.wait(PAUSE_SECONDS):
            started, browser = time.monotonic(), self.browser()
            try:
                self.read(browser, rng)
                rng.choice([self.rate, self.order, self.post_events])(browser, rng)
            except UnansweredError as error:
                now = time.monotonic()
                if not any(start < now and started < end for start, end in self.outages):
                    self.faults.append(str(error))
            except Exception as error:
                self.faults.append(repr(error))

    def read(self, browser, rng):
        page = again(browser.send, f"/{STORE}/products/p{rng.randrange(PRODUCTS)}/")
        assert "data-recommended" in page.text, "a product page without recommendations"
        answer = again(browser.call, f"recommendations?customer=c{rng.randrange(CUSTOMERS)}")
        assert answer["items"], "an empty list"

    def rate(self, browser, rng):
        """Sent once, as a browser would. No two share both product and stars."""
        stars, place = divmod(next(self.serial), PRODUCTS)
        if stars >= 5:
            return
        try:
            browser.submit("feedback", rate=f"{self.products[place]}:{stars + 1}")
        except UnansweredError:
            return
        self.ratings.append((self.products[place], stars + 1))

    def order(self, browser, rng):
        again(browser.submit, "feedback", add=rng.choice(self.products))
        page = again(browser.send, f"/{STORE}/checkout/").text
        form = dict(re.findall(r'name="(stamp|total)" value="([^"]*)"', page))
        for _ in range(2):  # an impatient shopper
            receipt = again(browser.submit, "checkout", **form).headers["Location"]
            assert receipt == f"/{STORE}/orders/{form['stamp']}/", receipt
            self.orders.append(form["stamp"])

    def post_events(self, browser, rng):
        ids = [f"sent-{rng.getrandbits(64)}" for _ in range(10)]
        who = {"event": "view", "customer_id": f"c{rng.randrange(CUSTOMERS)}"}
        batch = [
            who | {"event_id": id_, "product_id": f"p{rng.randrange(PRODUCTS)}"} for id_ in ids
        ]
        again(browser.call, "events", batch)
        self.events += ids

    def check_ledger(self):
        """Everything acknowledged is stored, and nothing is stored twice."""
        guests = "FROM customers_event WHERE customer_id IS NULL AND kind ="
        events = self.site.column("SELECT event_id FROM customers_event WHERE event_id > ''")
        ratings = self.site.rows(f"SELECT product_id, value {guests} {Event.Kind.RATING}")
        purchases = self.site.column(f"SELECT order_id {guests} {Event.Kind.PURCHASE}")
        stored_and_acknowledged = {
            "events": (events, self.events),
            "ratings": (ratings, self.ratings),
            "orders": (self.site.column("SELECT number FROM customers_order"), self.orders),
            "purchases": (purchases, self.orders),
        }
        for name, (stored, acknowledged) in stored_and_acknowledged.items():
            lost, doubled = set(acknowledged) - set(stored), len(stored) - len(set(stored))
            print(
                f"{len(set(acknowledged))} {name} acknowledged: {len(lost)} lost, {doubled} doubled"
            )
            assert acknowledged and not lost and not doubled
        print("Answers:", dict(Counter(self.statuses)))
        assert not self.faults, Counter(self.faults).most_common(5)


def again(request, *words, **fields):
    """A request that was inside a process as it was killed is repeated at once."""
    for _ in range(2):
        try:
            return request(*words, **fields)
        except UnansweredError:
            continue
    return request(*words, **fields)
