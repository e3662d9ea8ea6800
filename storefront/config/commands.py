"""What the `ira` commands share."""

import os
import sqlite3
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, IntegrityError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console

from storefront.config.home import locked, save_secret
from storefront.config.logs import redacted

progress = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)


def prepare_database() -> None:
    """Migrates the embedded database. A shared one is its operator's to migrate."""
    with locked(settings.IRA_HOME / "scratch" / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            raise CommandError(redacted(f"Cannot open the database: {error}")) from error
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            if not settings.EMBEDDED:
                raise CommandError("The database has pending migrations. Run `ira migrate` first.")
            call_command("migrate", verbosity=0, skip_checks=True)


def share_secret_key() -> None:
    """Gives all machines one key, or they would refuse each other's sign-ins and mailed links."""
    if settings.EMBEDDED or os.environ.get("SECRET_KEY"):
        return
    if not default_storage.exists("secret-key"):
        with suppress(IntegrityError):  # another machine came first
            default_storage.save("secret-key", ContentFile(settings.SECRET_KEY.encode()))
    with default_storage.open("secret-key") as file:
        shared = file.read().decode()
    if shared != settings.SECRET_KEY:
        settings.SECRET_KEY = save_secret(settings.IRA_HOME, shared, replace=True)


class IraCommand(BaseCommand):
    """Migrates the embedded database first, and reports bad input without a traceback."""

    requires_system_checks: list[str] = []
    migrates = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        try:
            if self.migrates:
                prepare_database()
                share_secret_key()
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (OperationalError, sqlite3.OperationalError) as error:
            raise CommandError(redacted(f"The database failed: {error}")) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(str(error)) from error
