"""What the `ira` commands share."""

from typing import Any

from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from rich.console import Console

progress = Console(stderr=True, markup=False, highlight=False)


def migrate_embedded_database() -> None:
    executor = MigrationExecutor(connection) if connection.vendor == "sqlite" else None
    if executor and executor.migration_plan(executor.loader.graph.leaf_nodes()):
        call_command("migrate", verbosity=0, skip_checks=True)


class IraCommand(BaseCommand):
    """Migrates the embedded database first, and reports bad input without a traceback."""

    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> str | None:
        migrate_embedded_database()
        try:
            return super().execute(*args, **options)
        except ValidationError as error:
            raise CommandError(" ".join(error.messages)) from error
