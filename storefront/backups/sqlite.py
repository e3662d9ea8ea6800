"""Backups of the embedded database, safe while the site runs. Snapshots are left out."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone


def back_up(target: Path) -> None:
    """Copies the database to a new file, which appears whole or not at all."""
    if target.exists():
        raise ValidationError(f"{target} exists. Name a new file.")
    if not target.parent.is_dir():
        raise ValidationError(f"There is no folder {target.parent}.")
    with TemporaryDirectory(dir=target.parent) as folder:
        draft = Path(folder) / "backup"
        draft.touch(mode=0o600)
        source = _readable(_embedded_path(), Path(folder))
        with closing(_read_only(source)) as database:
            database.execute("VACUUM INTO ?", [str(draft)])
        draft.rename(target)


def restore(source: Path) -> Path | None:
    """Replaces the database. Returns where the replaced one was put, if there was one."""
    live = _embedded_path()
    if not source.is_file():
        raise ValidationError(f"There is no file {source}.")
    with closing(_read_only(source)) as backup:
        _check(backup, source)
        connection.close()
        kept = _set_aside(live) if live.exists() else None
        with closing(sqlite3.connect(live, timeout=20)) as database:
            backup.backup(database)
    return kept


def _readable(live: Path, spare: Path) -> Path:
    """The database or, if SQLite could not create its `-shm` file beside it, a copy in `spare`.

    Without that file nobody has the database open, so its files are safe to copy.
    """
    if os.access(live.parent, os.W_OK) or Path(f"{live}-shm").exists():
        return live
    for suffix in ("", "-wal"):
        if (file := Path(f"{live}{suffix}")).exists():
            shutil.copyfile(file, spare / f"copy{suffix}")
    return spare / "copy"


def _set_aside(live: Path) -> Path:
    kept = Path(settings.IRA_HOME) / f"replaced-{timezone.now():%Y%m%d-%H%M%S-%f}.sqlite3"
    try:
        back_up(kept)
    except sqlite3.OperationalError:  # a full disk or a lock: it must stay where it is
        raise
    except sqlite3.DatabaseError:  # damaged, which is why it is being restored
        for suffix in ("", "-wal", "-shm"):
            if (file := Path(f"{live}{suffix}")).exists():
                file.rename(f"{kept}{suffix}")
    return kept


def _check(backup: sqlite3.Connection, source: Path) -> None:
    try:
        (verdict,) = backup.execute("PRAGMA quick_check(1)").fetchone()
        backup.execute("SELECT 1 FROM catalogue_store LIMIT 1")
        applied = set(backup.execute("SELECT app, name FROM django_migrations"))
    except sqlite3.DatabaseError as error:
        raise ValidationError(f"{source} is not a whole backup of this site: {error}.") from error
    if verdict != "ok":
        raise ValidationError(f"{source} is damaged: {verdict}")
    loader = MigrationLoader(None)
    replaced = {key for migration in loader.replacements.values() for key in migration.replaces}
    if applied - loader.disk_migrations.keys() - replaced:
        raise ValidationError(f"A newer version made {source}. Upgrade, then restore it.")


def _read_only(file: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True, timeout=20)


def _embedded_path() -> Path:
    if connection.vendor != "sqlite":
        raise ValidationError("With PostgreSQL, use its own pg_dump and pg_restore.")
    return Path(connection.settings_dict["NAME"])
