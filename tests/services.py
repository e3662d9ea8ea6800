"""PostgreSQL and Redis of the tests' own, on free loopback ports.

`python -m tests.services COMMAND...` runs a command with both, named in the environment.
"""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

POSTGRES_PATH = os.pathsep.join(
    [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))[-1:]), os.environ["PATH"]]
)


def installed():
    return bool(shutil.which("initdb", path=POSTGRES_PATH) and shutil.which("redis-server"))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until(condition, seconds=90):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.1)
    return found


def listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


class Postgres:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"postgres://ira@127.0.0.1:{self.port}/postgres"
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self.run("initdb", "-Uira", "--auth=trust", "-EUTF8", "--locale=C.UTF-8", "--no-sync")

    def run(self, program, *words, check=True):
        subprocess.run(
            [shutil.which(program, path=POSTGRES_PATH), *words],
            env=os.environ | {"PGDATA": f"{self.folder}/data"},
            cwd=self.folder,
            user=self.user,
            stdout=subprocess.DEVNULL,
            check=check,
        )

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self.run("pg_ctl", "start", "--wait", "--log=log", "-o", options)

    def stop(self):
        """As abruptly as a crash."""
        self.run("pg_ctl", "stop", "--mode=immediate", check=False)


class Redis:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.url = f"redis://127.0.0.1:{self.port}"

    def start(self):
        """It saves nothing, so a restart loses every message."""
        self.process = subprocess.Popen(
            ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""],
            cwd=self.folder,
            stdout=subprocess.DEVNULL,
        )
        wait_until(lambda: listening(self.port))

    def stop(self):
        self.process.kill()
        self.process.wait()


@contextmanager
def running(kind):
    with tempfile.TemporaryDirectory(prefix="ira-service-") as folder:
        service = kind(folder)
        service.start()
        try:
            yield service
        finally:
            service.stop()


if __name__ == "__main__":
    with running(Postgres) as postgres, running(Redis) as redis:
        urls = {"TEST_DATABASE_URL": postgres.url, "TEST_REDIS_URL": redis.url}
        status = subprocess.call(sys.argv[1:], env=os.environ | urls)
    sys.exit(status)
