"""What the `ira` commands share."""

import sqlite3
from typing import Any

from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import DatabaseError, OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console

from storefront.config.home import locked
from storefront.config.logs import redacted

progress = Console(stderr=True, markup=False, highlight=False)


def prepare_database() -> None:
    """Migrates the embedded database. A shared one is its operator's to migrate."""
    with locked(settings.IRA_HOME / "scratch" / "migrate.lock"):
        try:
            executor = MigrationExecutor(connection)
        except DatabaseError as error:
            raise CommandError(redacted(f"Cannot open the database: {error}")) from error
        if not executor.migration_plan(executor.loader.graph.leaf_nodes()):
            return
        if connection.vendor != "sqlite":
            raise CommandError("The database has pending migrations. Run `ira migrate` first.")
        call_command("migrate", verbosity=0, skip_checks=True)


class IraCommand(BaseCommand):
    """Migrates the embedded database first, and reports bad input without a traceback."""

    requires_system_checks: list[str] = []
    opens_database = True

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.opens_database:
            prepare_database()
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
        except (OperationalError, sqlite3.OperationalError) as error:
            raise CommandError(redacted(f"The database failed: {error}")) from error
        except BrokenPipeError:
            raise
        except OSError as error:
            raise CommandError(str(error)) from error
