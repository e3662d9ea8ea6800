"""`ira` in real processes, as on one machine of a site."""

import os
import subprocess
import sys
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

from tests.services import free_port, wait_until

ROOT = Path(__file__).resolve().parent.parent
INHERITED = ("PATH", "HOME", "LANG", "NUMBA_CACHE_DIR", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class Node:
    def __init__(self, home, program=(sys.executable, ROOT / "manage.py"), **environment):
        self.program = program
        self.home, self.port, self.process = Path(home), free_port(), None
        self.log = self.home.with_suffix(".log")
        self.environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        self.environment |= {"IRA_HOME": str(home), "PYTHONPATH": str(ROOT), **environment}

    def __enter__(self):
        return self

    def __exit__(self, kind, *_):
        self.stop()
        if kind and self.log.exists():
            print(self.log.read_text()[-6000:])

    def popen(self, *words, **options):
        command = [*self.program, *map(str, words)]
        return subprocess.Popen(command, env=self.environment, text=True, **options)

    def ira(self, *words, status=0):
        """Standard output or, if it is meant to fail, standard error."""
        process = self.popen(*words, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        output, errors = process.communicate()
        assert process.returncode == status, errors
        assert "Traceback" not in errors, errors
        return errors if status else output

    def python(self, code):
        return self.ira("shell", "--no-imports", "-c", code).strip()

    def start(self, *words):
        with self.log.open("a") as log:
            self.process = self.popen(*words, stderr=log)
        return self

    def serve(self, *words):
        self.start("serve", "--port", self.port, *words)
        wait_until(lambda: self.process.poll() is not None or self.healthy())
        assert self.process.poll() is None, self.log.read_text()
        return self

    def stop(self):
        if self.process:
            self.process.terminate()
            return self.process.wait(60)
        return None

    def get(self, path, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request("GET", path, headers=headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    def healthy(self):
        with suppress(OSError):
            return self.get("/healthz").status == 200
        return False

    def descendants(self, naming=""):
        """The ids of its processes, at any depth, whose command line holds this text."""
        table = subprocess.check_output(["ps", "-wwAo", "pid=,ppid=,args="], text=True)
        rows = [line.split(None, 2) for line in table.splitlines()]
        family = {str(self.process.pid)}
        for _ in range(2):
            family |= {pid for pid, parent, _ in rows if parent in family}
        return [int(pid) for pid, parent, words in rows if parent in family and naming in words]

    def web_processes(self):
        return self.descendants("--multiprocessing-fork")


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True)
    return state.stdout.strip()[:1] not in ("", "Z")
