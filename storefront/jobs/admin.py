from django.contrib import admin

from storefront.config.large_admin import ReadOnlyAdmin
from storefront.jobs.models import Job


@admin.register(Job)
class JobAdmin(ReadOnlyAdmin):
    list_display = ["id", "kind", "store", "state", "attempts", "message", "created_at"]
    list_filter = ["state", "kind", "store"]
    search_fields = ["kind", "message"]
