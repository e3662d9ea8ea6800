"""The data folder: the one place for writable state, private to its owner."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks


def prepare(home: Path) -> None:
    """Creates the folder and its subfolders, where they are missing."""
    with _reporting(home):
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(home.iterdir()):  # a folder that has other uses keeps its mode
            home.chmod(0o700)
        for folder in ("scratch", "static"):
            (home / folder).mkdir(mode=0o700, exist_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lets one process of this machine in at a time. The lock ends with its process."""
    with path.open("a") as file:
        locks.lock(file, locks.LOCK_EX)
        yield


def read_secret(home: Path) -> str:
    """The folder's secret key, or a new one if it has none. Writes nothing."""
    path = home / "secret-key"
    with _reporting(home):
        return path.read_text().strip() if path.exists() else secrets.token_urlsafe(50)


def save_secret(home: Path, secret: str, replace: bool = False) -> str:
    """Saves the key atomically, and returns the one in force, which may be an earlier one."""
    path, draft = home / "secret-key", home / "scratch" / "secret-key"
    with _reporting(home), locked(home / "scratch" / "secret-key.lock"):
        if replace or not path.exists():
            draft.touch(mode=0o600)
            with draft.open("w") as file:
                file.write(secret)
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    return read_secret(home)


@contextmanager
def _reporting(home: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ImproperlyConfigured(f"IRA_HOME: cannot use {home}: {error.strerror}.") from error
