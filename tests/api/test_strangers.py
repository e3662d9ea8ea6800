"""Every route of the site, as someone with no login and no key."""

from django.contrib.auth.models import User
from django.urls import URLResolver, get_resolver
from django.utils.regex_helper import normalize

from storefront.catalogue.models import Category, Product
from storefront.customers.models import Customer, Event, Order
from storefront.jobs.models import Job

PUBLIC = {"/admin/login/", "/api/v1/docs", "/api/v1/openapi.json", "/api/v1/ira.js"}
GUESSES = [
    {
        "store": "shop",
        "slug": "shop",
        "product_id": "jazz-1",
        "customer_id": "c0",
        "app_label": "auth",
    },
    {"store": "shop", "slug": "shop", "number": "1001"},
]


def routes(patterns, prefix=""):
    for each in patterns:
        regex = prefix + each.pattern.regex.pattern.removeprefix("^")
        if isinstance(each, URLResolver):
            yield from routes(each.url_patterns, regex)
        else:
            yield regex


def urls():
    found = set()
    for regex in routes(get_resolver().url_patterns):
        template, names = normalize(regex)[0]
        found |= {"/" + template % (dict.fromkeys(names, "1") | guess) for guess in GUESSES}
    return sorted(found)


def protected_rows():
    tables = (Category, Product, Order, Job, User)
    theirs = (Customer.objects.filter(email__gt=""), Event.objects.exclude(customer=None))
    return [list(rows.order_by("pk").values()) for rows in (*(t.objects for t in tables), *theirs)]


def test_a_stranger_gets_nothing_private_from_any_route_and_changes_nothing(store, client):
    Order.objects.create(store=store, number="1001", customer=Customer.objects.first())
    before, walked = protected_rows(), urls()
    assert {url.split("/")[1] for url in walked} >= {"admin", "api", "console", "shop"}
    for url in walked:
        for method in ("GET", "POST", "DELETE"):
            client.cookies.clear()
            response, where = client.generic(method, url), f"{method} {url}"
            assert response.status_code < 500, where
            assert b"@example.com" not in response.getvalue(), where
            if url.startswith("/api/") and url not in PUBLIC:
                assert response.status_code in (401, 404, 405), where
            elif url.startswith(("/admin/", "/console/")) and url not in PUBLIC:
                assert response.get("Location", "").startswith("/admin/"), where
    assert protected_rows() == before


def test_a_login_without_staff_rights_opens_no_staff_page(store, client):
    client.force_login(User.objects.create_user("shopper"))
    for url in urls():
        if url.startswith(("/admin/", "/console/")) and url not in PUBLIC:
            assert client.get(url).status_code in (302, 403), url
