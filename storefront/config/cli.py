"""The `ira` command."""

import os
import sys
from importlib.metadata import version

ACCOUNT_COMMANDS = ("changepassword", "createsuperuser")


def main() -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "storefront.config.settings")
    os.umask(0o077)  # what it writes holds customers' data
    from django.core.exceptions import ImproperlyConfigured
    from django.core.management import CommandError

    try:
        run(sys.argv[1:])
    except (CommandError, ImproperlyConfigured) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:  # as under `| head`; the last flush must not fail again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(141)


def run(words: list[str]) -> None:
    import django
    from django.core.management import execute_from_command_line, get_commands

    from storefront.config.startup import open_site

    if words in (["--version"], ["version"]):
        print(version("ira-storefront"))
        return
    django.setup()
    if words and words[0] in get_commands() and not {"-h", "--help"} & set(words):
        open_site(words[0])
        if words[0] in ACCOUNT_COMMANDS:
            from storefront.config.commands import prepare_database

            prepare_database()
    execute_from_command_line(["ira", *words])
