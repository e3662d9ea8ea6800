"""`ira serve`, as a function that `ira demo` also calls."""

import errno
import os
import socket
import threading
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException

from django.conf import settings
from django.contrib.auth import get_user_model
from django.core.management import CommandError

from storefront.config import static
from storefront.config.commands import progress
from storefront.jobs import supervisor

HOST, PORT = "127.0.0.1", 8000
WORKERS = min(max(os.cpu_count() or 2, 2), 4)  # two at least: one answers while another restarts
ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--host", default=HOST, help=f"default: {HOST}, this machine only")
    parser.add_argument("--port", type=_from_one_to(65_535), default=PORT, help=f"default: {PORT}")
    parser.add_argument(
        "--workers",
        type=_from_one_to(256),
        default=WORKERS,
        help="web processes; default: %(default)s",
    )


def check_port(host: str, port: int) -> str:
    """Returns the numeric address. Granian shares a port with another granian, without a word."""
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        with socket.socket(family) as probe:
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind(address)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            message = f"Port {port} is in use. Stop what uses it, or choose another with --port."
            raise CommandError(message) from error
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}") from error
    return str(address[0])


def serve(
    host: str = HOST,
    port: int = PORT,
    workers: int = WORKERS,
    web_only: bool = False,
    on_ready: Callable[[str], object] | None = None,
) -> None:
    """Serves until a signal. `on_ready(url)` replaces the greeting printed once it answers."""
    address = check_port(host, port)
    static.collect()
    near = LOOPBACK.get(address, address)
    url = os.environ.get("SITE_URL") or f"http://{_in_url(near)}:{port}"
    os.environ["SITE_URL"] = url  # for links in mail
    names = [*settings.ALLOWED_HOSTS, _in_url(host), _in_url(near), socket.gethostname()]
    environment = dict.fromkeys(ONE_THREAD, "1") | {"ALLOWED_HOSTS": ",".join(names)}
    web = supervisor.Child("web", address, port, workers, **environment)

    def greet_when_ready(stop: threading.Event) -> None:
        while not stop.wait(0.2):
            if _answers(near, port):
                (on_ready or _greet)(url.rstrip("/"))
                return

    children = [web] if web_only else [web, *supervisor.workers()]
    supervisor.supervise(children, schedule=not web_only, beside=greet_when_ready)


def _greet(url: str) -> None:
    staff = get_user_model().objects.filter(is_staff=True, is_active=True).order_by("pk").first()
    how = "make an account with `ira createsuperuser`"
    if staff:
        how = f"sign in as {staff}; `ira changepassword {staff}` resets the password"
    progress.print(f"Serving {url}/ until Ctrl-C.\nStaff: {url}/console/ ({how}).")


def _answers(host: str, port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=5)) as site:
        site.request("GET", "/healthz")
        return site.getresponse().status == 200
    return False


def _in_url(host: str) -> str:
    return f"[{host}]" if ":" in host else host


def _from_one_to(most: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= most:
            raise ArgumentTypeError(f"{text!r} is not a number from 1 to {most}")
        return int(text)

    return number
