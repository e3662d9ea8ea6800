import gzip
import threading
from io import BytesIO

import pytest
from werkzeug import Response
from werkzeug.utils import redirect

from storefront.connectors import fetching
from storefront.connectors.errors import SourceError


def downloaded(url, size=1 << 30, seconds=60):
    fetching.download(url, file := BytesIO(), fetching.Limits(size, seconds))
    return file.read()


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1", "2130706433"])
def test_a_private_address_is_refused_by_default_however_it_is_written(server, settings, host):
    settings.PRIVATE_SOURCE_HOSTS = []
    with pytest.raises(SourceError, match="private address"):
        downloaded(f"http://{host}:{server.http.port}/")
    assert not server.requests


def test_a_redirect_is_followed_but_not_to_a_private_address(server):
    server.faults = [redirect("/moved")]
    assert downloaded(server.url) == server.body
    server.faults = [redirect(f"http://localhost:{server.http.port}/inner")]
    with pytest.raises(SourceError, match="private address"):
        downloaded(server.url)
    assert "/inner" not in [request.path for request in server.requests]


def test_endless_redirects_end(server):
    server.interfere = lambda request: redirect("/again")
    with pytest.raises(SourceError, match="redirects more than"):
        downloaded(server.url)


def test_credentials_never_follow_a_redirect(server):
    server.faults = [redirect("/elsewhere")]
    with pytest.raises(SourceError, match="redirects to"):
        fetching.call("GET", server.url, headers={"X-Token": "secret"})
    assert len(server.requests) == 1


def test_the_size_limit_counts_what_is_unpacked(server):
    packed = gzip.compress(bytes(2 << 20))
    server.faults = [Response(packed, headers={"Content-Encoding": "gzip"})]
    with pytest.raises(SourceError, match="limit of 1 MB"):
        downloaded(server.url, size=1 << 20)


def test_an_answer_that_never_ends_is_given_up(server):
    server.faults = [Response(iter(lambda: b".", None))]
    with pytest.raises(SourceError, match="took too long"):
        downloaded(server.url, seconds=0.05)


def test_a_server_that_never_begins_its_answer_is_given_up(server):
    released = threading.Event()
    server.interfere = lambda request: released.wait() and None
    with pytest.raises(SourceError, match="took too long"):
        downloaded(server.url, seconds=0.05)
    released.set()


def test_passing_failures_are_retried_as_the_source_asks(server, waits):
    cut_short = Response(iter([b"half"]), headers={"Content-Length": "100"})
    server.faults = [Response(status=429, headers={"Retry-After": "7"}), cut_short]
    assert downloaded(server.url) == server.body
    assert waits == [7, 2]


def test_an_error_names_the_host_and_not_the_token_in_the_address(server):
    server.interfere = lambda request: Response(status=503)
    with pytest.raises(SourceError) as error:
        downloaded(f"{server.url}/feed?token=hush")
    assert str(error.value) == "127.0.0.1 answered with status 503."
    assert len(server.requests) == fetching.ATTEMPTS
