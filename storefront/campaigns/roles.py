"""The merchandisers' group: staff who may use the console, and nothing in the admin."""

from typing import Any

from django.apps import AppConfig
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

GROUP = "Merchandisers"
USE_CONSOLE = "campaigns.use_console"


def create_group(app_config: AppConfig, using: str, **signal: Any) -> None:
    create_permissions(
        app_config, verbosity=0, using=using, apps=signal.get("apps", app_config.apps)
    )
    permission = Permission.objects.using(using).filter(codename="use_console")
    try:
        signal.get("apps", app_config.apps).get_model("auth", "Group")
    except LookupError:  # a partial migration: the tables are not there yet
        return
    group, _ = Group.objects.using(using).get_or_create(name=GROUP)
    group.permissions.add(*permission.filter(content_type__app_label=app_config.label))
