"""Snapshot files, between Django's storage and this machine's disk.

No process maps a stored file: one that shrank under a mapping would end the process with SIGBUS.
A large part is mapped from a copy in this machine's cache, whose pages all its processes share.
A small one is mapped from a copy that is unlinked at once, and so is out of anyone's reach.
"""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from storefront.config.home import locked

ROOT = "snapshots"
SIZES = "sizes.json"  # written last, so it also says that the part is complete
CACHED_FROM_BYTES = 8 << 20


def cache_folder() -> Path:
    return Path(settings.IRA_HOME) / "cache"


@contextmanager
def saving(name: str) -> Iterator[Path]:
    """Gives an empty folder, and stores what is put there as the part `snapshot/part`."""
    with _scratch() as folder:
        yield folder
        sizes = _sizes(folder)
        for file_name in sizes:
            with (folder / file_name).open("rb") as file:
                default_storage.save(f"{ROOT}/{name}/{file_name}", File(file))
        default_storage.save(f"{ROOT}/{name}/{SIZES}", ContentFile(json.dumps(sizes).encode()))
        _cache_if_large(folder, name)


@contextmanager
def local_copy(name: str) -> Iterator[Path]:
    """Gives a folder with the part's files. What is mapped from it stays valid afterwards."""
    cached = cache_folder() / name
    if _is_whole(cached):
        yield cached
        return
    with _scratch() as folder:
        with locked(settings.IRA_HOME / "scratch" / f"download-{name[-1]}.lock"):
            found = cached if _is_whole(cached) else _download(name, folder)
        yield found


def is_intact(name: str) -> bool:
    """Whether storage holds the whole part. Raises if storage cannot be asked."""
    try:
        sizes = _stored_sizes(name).items()
        return all(default_storage.size(f"{ROOT}/{name}/{file}") == size for file, size in sizes)
    except (FileNotFoundError, ValueError):
        return False


def stored_snapshots() -> list[str]:
    return _listing(ROOT)[0]


def delete(name: str) -> None:
    """Deletes a snapshot, or one part of it. A process that has it mapped is not disturbed."""
    folders, files = _listing(f"{ROOT}/{name}")
    for folder in folders:
        delete(f"{name}/{folder}")
    for file in files:
        default_storage.delete(f"{ROOT}/{name}/{file}")
    with suppress(OSError):  # a rebuild may be writing here still; a later sweep ends it
        default_storage.delete(f"{ROOT}/{name}")
    shutil.rmtree(cache_folder() / name, ignore_errors=True)


def _download(name: str, folder: Path) -> Path:
    sizes = _stored_sizes(name)
    for file_name in sizes:
        source = default_storage.open(f"{ROOT}/{name}/{file_name}")
        with source, (folder / Path(file_name).name).open("wb") as copy:
            shutil.copyfileobj(source, copy, 1 << 20)
    if _sizes(folder) != sizes:
        raise ValueError("its files are cut short")
    return _cache_if_large(folder, name)


def _cache_if_large(folder: Path, name: str) -> Path:
    sizes, cached = _sizes(folder), cache_folder() / name
    if sum(sizes.values()) < CACHED_FROM_BYTES:
        return folder
    (folder / SIZES).write_text(json.dumps(sizes))
    for file in folder.iterdir():
        file.chmod(0o400)
    shutil.rmtree(cached, ignore_errors=True)
    cached.parent.mkdir(parents=True, exist_ok=True)
    return folder.rename(cached)


def _is_whole(cached: Path) -> bool:
    with suppress(OSError, ValueError):
        return bool(json.loads((cached / SIZES).read_text()) == _sizes(cached))
    return False


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if file.name != SIZES}


def _stored_sizes(name: str) -> dict[str, int]:
    with default_storage.open(f"{ROOT}/{name}/{SIZES}") as file:
        return dict(json.load(file))


def _listing(path: str) -> tuple[list[str], list[str]]:
    try:
        return default_storage.listdir(path)
    except (FileNotFoundError, NotADirectoryError):
        return [], []


@contextmanager
def _scratch() -> Iterator[Path]:
    with TemporaryDirectory(dir=settings.IRA_HOME / "scratch") as parent:
        (folder := Path(parent) / "part").mkdir()
        yield folder
