"""The merchandisers' group: staff who may use the console, and nothing in the admin."""

from typing import Any

from django.apps import AppConfig
from django.apps import apps as installed
from django.apps.registry import Apps
from django.contrib.auth.management import create_permissions
from django.contrib.auth.models import Group, Permission

GROUP = "Merchandisers"
USE_CONSOLE = "campaigns.use_console"


def create_group(app_config: AppConfig, using: str, apps: Apps = installed, **signal: Any) -> None:
    try:
        apps.get_model("auth", "Group")
    except LookupError:  # a partial migration: the tables are not there yet
        return
    create_permissions(app_config, verbosity=0, using=using, apps=apps)
    ours = Permission.objects.using(using).filter(content_type__app_label=app_config.label)
    group, _ = Group.objects.using(using).get_or_create(name=GROUP)
    group.permissions.add(*ours.filter(codename="use_console"))
