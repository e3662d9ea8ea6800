"""Sends varied requests to a site on this machine."""

import re
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import NamedTuple

SECONDS = 2
ROUNDS = 5
SETTLING_SECONDS = 1.1  # the server finishes what wrk left in flight, and writes its impression log
CLIENTS = 32  # a connection stays with one web process, and a few would share out unevenly


@dataclass
class Request:
    path: str
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""

    def raw(self) -> str:
        headers = {"Host": "127.0.0.1", **self.headers}
        headers |= {"Content-Length": str(len(self.body))} if self.body else {}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"{'POST' if self.body else 'GET'} {self.path} HTTP/1.1\r\n{lines}\r\n{self.body}"


class Load(NamedTuple):
    rate: float  # requests a second
    p99: float  # milliseconds


def rate(port: int, requests: list[Request], seconds: int = SECONDS) -> float:
    return load(port, requests, seconds).rate


def load(port: int, requests: list[Request], seconds: int = SECONDS) -> Load:
    """Sends requests at full load, by wrk."""
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes("\0".join(each.raw() for each in requests).encode())
        script = Path(__file__).with_name("replay.lua")
        words = f"wrk -t1 -c{CLIENTS} -d{seconds} --timeout 20 --latency".split()
        words += ["-s", str(script), f"http://127.0.0.1:{port}", "--", file.name]
        printed = subprocess.check_output(words, text=True)
    time.sleep(SETTLING_SECONDS)
    if "Non-2xx" in printed or "Socket errors" in printed:
        raise SystemExit(f"Requests such as {requests[0].path} failed:\n{printed}")
    p99, unit = re.findall(r"99%\s*([\d.]+)(\w+)", printed)[0]
    per_second = float(re.findall(r"Requests/sec:\s*([\d.]+)", printed)[0])
    return Load(per_second, float(p99) * {"us": 0.001, "ms": 1, "s": 1000}[unit])


def beside(port: int, baseline: Request, draw: Callable[[], list[Request]]) -> tuple[float, float]:
    """Both rates in the round of the median ratio. They alternate: a machine's pace drifts."""
    rate(port, draw(), seconds=1)
    rounds = [(rate(port, draw()), rate(port, [baseline], seconds=1)) for _ in range(ROUNDS)]
    return sorted(rounds, key=lambda rates: rates[0] / rates[1])[ROUNDS // 2]


def latencies(port: int, requests: list[Request], per_second: float = 0) -> list[float]:
    """Milliseconds for each request: one after another or, given a rate, from when it was due."""
    clients = CLIENTS if per_second else 1
    started = time.perf_counter() + 0.1

    def client(number: int) -> list[float]:
        times = []
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for at in range(number, len(requests), clients):
                due = started + at / per_second if per_second else time.perf_counter()
                time.sleep(max(0, due - time.perf_counter()))
                connection.request("GET", requests[at].path, headers=requests[at].headers)
                response = connection.getresponse()
                response.read()
                if response.status != 200:
                    raise SystemExit(f"{requests[at].path} answered {response.status}")
                times.append(1000 * (time.perf_counter() - due))
        return times

    with ThreadPoolExecutor(clients) as pool:
        return [each for times in pool.map(client, range(clients)) for each in times]
