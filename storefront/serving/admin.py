from django.contrib import admin

from storefront.config.large_admin import ReadOnlyAdmin
from storefront.serving.models import Build, Snapshot


@admin.register(Snapshot)
class SnapshotAdmin(ReadOnlyAdmin):
    list_display = ["folder", "store", "created_at", "event_count"]
    list_filter = ["store"]
    search_fields = ["folder"]


@admin.register(Build)
class BuildAdmin(ReadOnlyAdmin):
    list_display = ["engine", "snapshot", "seconds", "unsuited", "created_at"]
    list_filter = ["store", "engine"]
    list_select_related = ["snapshot__store"]
    search_fields = ["engine", "folder"]
