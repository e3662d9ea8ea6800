from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from storefront.api.models import ApiKey
from storefront.catalogue.admin.base import StoreRowAdmin
from storefront.config.large_admin import Rows


@admin.register(ApiKey)
class ApiKeyAdmin(StoreRowAdmin):
    list_display = ["prefix", "name", "store", "read_only", "created_at", "revoked_at"]
    list_filter = ["store", "read_only", ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "prefix"]
    readonly_fields = ["prefix", "created_at", "revoked_at"]
    actions = ["delete_selected", "revoke"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=form.changed_data)  # never undoes a revocation made meanwhile
        else:
            obj.secret = obj.issue()

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        """A page, since a message would carry the secret through a cookie."""
        page = {"title": f"A new key for {obj.store}", "secret": obj.secret}
        context = self.admin_site.each_context(request) | page
        return TemplateResponse(request, "admin/api/issued.html", context)

    @admin.action(permissions=["change"], description="Revoke selected API keys")
    def revoke(self, request: HttpRequest, keys: Rows) -> None:
        for key in keys:
            key.revoke()
        self.message_user(request, f"Revoked: {len(keys)}.")
