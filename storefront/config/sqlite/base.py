"""Django's SQLite back end, with a quicker hand-over between writers."""

import fcntl
import time
from io import FileIO
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

SHORTEST_PAUSE, LONGEST_PAUSE = 0.0001, 0.005


class DatabaseWrapper(base.DatabaseWrapper):
    """Transactions wait at a lock file, which they try often.

    SQLite's own waiting writers sleep for up to 0.1 s, and a busy database lies idle meanwhile.
    """

    _turn: FileIO | None = None

    def set_autocommit(self, autocommit: bool, *args: Any, **options: Any) -> None:
        """`atomic` turns it off to begin, and on again once it has committed or rolled back."""
        if autocommit:
            self._give_back()
        else:
            self._take_turn()
        try:
            super().set_autocommit(autocommit, *args, **options)
        except BaseException:
            self._give_back()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            if self._turn:
                self._turn.close()
                self._turn = None

    def _take_turn(self) -> None:
        self.ensure_connection()
        started = time.monotonic()
        while not self._try_turn():
            waited = time.monotonic() - started
            if waited > self.settings_dict["OPTIONS"]["timeout"]:
                raise OperationalError("database is locked")
            time.sleep(min(SHORTEST_PAUSE + waited / 100, LONGEST_PAUSE))

    def _try_turn(self) -> bool:
        try:
            self._turn = self._turn or FileIO(f"{self.settings_dict['NAME']}-turn", "a")
            fcntl.flock(self._turn, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:
            raise OperationalError(str(error)) from error
        return True

    def _give_back(self) -> None:
        if self._turn:
            fcntl.flock(self._turn, fcntl.LOCK_UN)
