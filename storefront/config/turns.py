"""Lets a web process's threads take turns. For SQLite only, where a request seldom waits."""

import threading
import time

MAX_WAIT_SECONDS = 0.05  # longer than a checkpoint of SQLite, or writers would pile up


class Turns:
    """Quick requests run one at a time, and a slow one holds up nobody for long.

    SQLite and NumPy release the interpreter lock at every call. Threads that run side by side
    hand it back and forth hundreds of times a request, which costs a quarter of the throughput.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._since = 0.0

    def take(self) -> bool:
        """Says whether the turn is the caller's, to be given back. Either way it may go on."""
        while not self._lock.acquire(blocking=False):
            left = self._since + MAX_WAIT_SECONDS - time.monotonic()
            if left <= 0:
                return False
            if self._lock.acquire(timeout=left):
                break
        self._since = time.monotonic()
        return True

    def give_back(self) -> None:
        self._lock.release()
