"""HTTP for connectors: limited in time and size, retried, and kept off private networks.

An address may hold a token, so errors name only its host and never carry the library's message.
"""

import json
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from io import BytesIO
from typing import IO, Any
from urllib.parse import urljoin, urlsplit

import requests
import tenacity
import urllib3
from django.conf import settings
from requests.adapters import BaseAdapter
from requests_hardened.ip_filter import InvalidIPAddress
from requests_hardened.ip_filter_adapter import IPFilterAdapter

from storefront.connectors.errors import PassingError, SourceError

ATTEMPTS = 4
FIRST_WAIT_SECONDS = 0.5
MAX_WAIT_SECONDS = 30
MAX_REDIRECTS = 5
CONNECT_SECONDS = 10
SILENCE_SECONDS = 45
PASSING_STATUSES = {408, 429, 500, 502, 503, 504}


@dataclass(frozen=True)
class Limits:
    size: int  # in bytes, once the transfer's compression is undone
    seconds: float


CALL = Limits(size=32 << 20, seconds=90)
FEED = Limits(size=256 << 20, seconds=300)
EXPORT = Limits(size=4 << 30, seconds=1800)


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    data: Any  # None unless the body is JSON


def _wait(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "wait", 0)
    return float(min(max(asked, FIRST_WAIT_SECONDS * 2**state.attempt_number), MAX_WAIT_SECONDS))


retried = tenacity.retry(
    retry=tenacity.retry_if_exception_type(PassingError),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=_wait,
    reraise=True,
)


def call(method: str, url: str, **options: Any) -> Reply:
    """One call to a JSON API. A redirect is an error, since the credentials would go with it."""
    response = _fetch(method, url, body := BytesIO(), CALL, **options)
    if response.is_redirect:
        target = urlsplit(urljoin(url, response.headers["Location"]))
        raise SourceError(
            f"{host_of(url)} redirects to {target.scheme}://{target.hostname}. "
            "Connect with the address that the shop really has."
        )
    try:
        data = json.loads(body.getvalue())
    except (ValueError, RecursionError):
        data = None
    return Reply(response.status_code, response.headers, data)


@retried
def download(url: str, file: IO[bytes], limits: Limits) -> None:
    """Fills the file, following redirects, and leaves it at its start."""
    for _ in range(MAX_REDIRECTS + 1):
        file.truncate(file.seek(0))
        response = _fetch("GET", url, file, limits)
        if response.status_code == 200:
            file.seek(0)
            return
        if not response.is_redirect:
            raise SourceError(f"{host_of(url)} answered with status {response.status_code}.")
        url = urljoin(url, response.headers["Location"])
    raise SourceError(f"{host_of(url)} redirects more than {MAX_REDIRECTS} times.")


def host_of(url: str) -> str:
    return urlsplit(url).hostname or "The address"


class _Session(requests.Session):
    def __init__(self) -> None:
        super().__init__()
        self.trust_env = False  # a proxy would resolve names itself, past the filter
        self.verify = os.environ.get("REQUESTS_CA_BUNDLE") or True
        self.headers["User-Agent"] = "IRA-Storefront"

    def get_adapter(self, url: str) -> BaseAdapter:
        """The filter resolves the name once, and connects to the address that it checked."""
        adapter = super().get_adapter(url)  # refuses a scheme other than HTTP's
        if urlsplit(url).hostname not in settings.PRIVATE_SOURCE_HOSTS:
            adapter = IPFilterAdapter(is_https_proto=url.startswith("https:"))
        return adapter

    def get_redirect_target(self, response: Any) -> None:
        """Leaves redirects to the caller: the library would read their bodies without limit."""


def _fetch(
    method: str, url: str, file: IO[bytes], limits: Limits, **options: Any
) -> requests.Response:
    """Works in a thread: a socket's time-out does not stop a server that trickles bytes."""
    outcome, host = Future[requests.Response](), host_of(url)

    def work() -> None:
        try:
            with _plain_errors(host), _Session() as session:
                waits = CONNECT_SECONDS, SILENCE_SECONDS
                with session.request(method, url, stream=True, timeout=waits, **options) as got:
                    _copy(got, file, limits.size, outcome.cancelled)
            outcome.set_result(got)
        except Exception as error:
            with suppress(InvalidStateError):
                outcome.set_exception(error)

    threading.Thread(target=work, name="fetch", daemon=True).start()
    try:
        return outcome.result(limits.seconds)
    except TimeoutError:
        outcome.cancel()
        raise SourceError(f"{host} took too long to answer.") from None


@contextmanager
def _plain_errors(host: str) -> Iterator[None]:
    try:
        yield
    except InvalidIPAddress:
        raise SourceError(
            f"{host} is a private address. To allow it, add it to PRIVATE_SOURCE_HOSTS."
        ) from None
    except requests.exceptions.SSLError:
        raise SourceError(f"{host} has no certificate that can be trusted.") from None
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        raise SourceError(f"{host} took too long to answer.") from None
    except ValueError:
        raise SourceError(f"{host} cannot be asked: the address or a key is malformed.") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError):
        raise PassingError(f"{host} could not be reached, or broke off its answer.") from None


def _asked_wait(response: requests.Response) -> float:
    try:
        return urllib3.Retry().get_retry_after(response.raw) or 0
    except urllib3.exceptions.InvalidHeader:
        return 0


def _copy(
    response: requests.Response, file: IO[bytes], limit: int, given_up: Callable[[], bool]
) -> None:
    host, status = host_of(response.url), response.status_code
    if status in PASSING_STATUSES:
        raise PassingError(f"{host} answered with status {status}.", _asked_wait(response))
    while (chunk := response.raw.read1(1 << 16, decode_content=True)) and not given_up():
        if file.tell() + len(chunk) > limit:
            raise SourceError(f"{host} sent more than the limit of {limit >> 20:,} MB.")
        file.write(chunk)
