"""Django's SQLite back end, in which every write waits at one lock file."""

import fcntl
import re
import time
from collections.abc import Callable
from io import FileIO
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

MIN_PAUSE, MAX_PAUSE = 0.0001, 0.005
WRITES = re.compile(
    r"\s*(WITH\b.*\b)?(INSERT|UPDATE|DELETE|REPLACE|CREATE|ALTER|DROP|ANALYZE|VACUUM)\s",
    re.IGNORECASE | re.DOTALL,
)


class Cursor(base.SQLiteCursorWrapper):
    """Takes the write lock for a statement that writes outside a transaction."""

    database: "DatabaseWrapper"
    holds_lock = False

    def execute(self, query: str, params: Any = None) -> Any:
        if WRITES.match(query):
            return self._write(super().execute, query, params)
        return super().execute(query, params)

    def executemany(self, query: str, param_list: Any) -> Any:
        return self._write(super().executemany, query, param_list)

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._unlock()

    def _write(self, run: Callable[[str, Any], Any], query: str, params: Any) -> Any:
        if not self.database.autocommit:
            return run(query, params)
        self.database.lock()
        self.holds_lock, returns_rows = True, False
        try:
            returns_rows = run(query, params).description is not None
        finally:
            if not returns_rows:  # with RETURNING, it commits only once its rows have been read
                self._unlock()
        return self

    def _unlock(self) -> None:
        if self.holds_lock and self.database.autocommit:
            self.database.unlock()
        self.holds_lock = False

    __del__ = _unlock


class DatabaseWrapper(base.DatabaseWrapper):
    """Writers wait at a lock file, which they try often.

    SQLite's own waiting writers sleep for up to 0.1 s. A busy database lies idle meanwhile, or
    passes them over again and again.
    """

    _lock_file: FileIO | None = None

    def create_cursor(self, name: str | None = None) -> Cursor:
        cursor: Cursor = self.connection.cursor(factory=Cursor)
        cursor.database = self
        return cursor

    def set_autocommit(self, autocommit: bool, *args: Any, **options: Any) -> None:
        """Holds the lock while autocommit is off, as it is for the length of an `atomic` block."""
        if autocommit:
            self.unlock()
        else:
            self.lock()
        try:
            super().set_autocommit(autocommit, *args, **options)
        except BaseException:
            self.unlock()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            if self._lock_file:
                self._lock_file.close()
                self._lock_file = None

    def lock(self) -> None:
        self.ensure_connection()
        started = time.monotonic()
        while not self._try_lock():
            waited = time.monotonic() - started
            if waited > self.settings_dict["OPTIONS"]["timeout"]:
                raise OperationalError("database is locked")
            time.sleep(min(MIN_PAUSE + waited / 100, MAX_PAUSE))

    def unlock(self) -> None:
        if self._lock_file:
            fcntl.flock(self._lock_file, fcntl.LOCK_UN)

    def _try_lock(self) -> bool:
        try:
            self._lock_file = self._lock_file or FileIO(f"{self.settings_dict['NAME']}-turn", "a")
            fcntl.flock(self._lock_file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        except OSError as error:
            raise OperationalError(str(error)) from error
        return True
