"""What precedes every `ira` command: it names its database, and only a few may create one."""

import fcntl
import os
import sys
from pathlib import Path

from django.conf import settings
from django.core.management import CommandError

from storefront.config import home

STARTS_A_SITE = {
    "connect",
    "createsuperuser",
    "demo",
    "load",
    "migrate",
    "restore",
    "runserver",
    "serve",
}
NEEDS_NO_SITE = {"check", "diffsettings", "findstatic", "makemigrations"}
ONLY_READS = {"backup"}
RUNS_ALONE = {"restore"}


def open_site(command: str) -> None:
    """Finds or creates the site that the command acts on, and says which it is."""
    if command in NEEDS_NO_SITE:
        return
    database = settings.DATABASES["default"]
    file = Path(str(database["NAME"])).absolute() if settings.EMBEDDED else None
    try:
        is_new = file is not None and not file.exists()
        if is_new and command not in STARTS_A_SITE:
            raise CommandError(
                f"There is no database at {file}. Set IRA_HOME or DATABASE_URL as the site has "
                "them, or start a new site with `ira load`, `ira demo` or `ira migrate`."
            )
        server = ":".join(str(database[part]) for part in ("HOST", "PORT") if database.get(part))
        name = file or f"{database['NAME']} on PostgreSQL at {server or 'its local socket'}"
        print(f"Database: {name}{' (new)' if is_new else ''}", file=sys.stderr)
        if command not in ONLY_READS:
            home.prepare(settings.IRA_HOME)
            if not os.environ.get("SECRET_KEY"):
                settings.SECRET_KEY = home.save_secret(settings.IRA_HOME, settings.SECRET_KEY)
        if file:
            _lock_until_exit(file.parent, alone=command in RUNS_ALONE)
    except OSError as error:
        raise CommandError(f"Cannot open the database: {error}") from error


def _lock_until_exit(folder: Path, alone: bool) -> None:
    """Locks the database's folder, which, unlike a lock file, need not be writable."""
    mode = fcntl.LOCK_EX | fcntl.LOCK_NB if alone else fcntl.LOCK_SH
    try:
        fcntl.flock(os.open(folder, os.O_RDONLY), mode)
    except BlockingIOError:
        message = f"The site, or another `ira` command, is running on {folder}. Stop it first."
        raise CommandError(message) from None
