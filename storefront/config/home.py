"""The data folder: the one place for writable state, private to its owner."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.exceptions import ImproperlyConfigured
from django.core.files import locks


def prepare(name: str) -> Path:
    home = Path(name).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(home.iterdir()):  # a folder that has other uses keeps its mode
            home.chmod(0o700)
        for folder in ("scratch", "static"):
            (home / folder).mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise ImproperlyConfigured(f"IRA_HOME: cannot use {home}: {error.strerror}.") from error
    return home


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Lets one process of this machine in at a time. The lock ends with its process."""
    with path.open("a") as file:
        locks.lock(file, locks.LOCK_EX)
        yield


def kept_secret(home: Path, replacement: str = "") -> str:
    """Generated on first use. The file appears whole or not at all."""
    path, draft = home / "secret-key", home / "scratch" / "secret-key"
    with locked(home / "scratch" / "secret-key.lock"):
        if replacement or not path.exists():
            draft.touch(mode=0o600)
            with draft.open("w") as file:
                file.write(replacement or secrets.token_urlsafe(50))
                file.flush()
                os.fsync(file.fileno())
            draft.rename(path)
    return path.read_text().strip()
