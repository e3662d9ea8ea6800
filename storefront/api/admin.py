from typing import Any

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, path

from storefront.api.models import ApiKey
from storefront.catalogue.admin.base import StoreRowAdmin
from storefront.config.large_admin import Rows


@admin.register(ApiKey)
class ApiKeyAdmin(StoreRowAdmin):
    list_display = ["prefix", "name", "store", "rights", "created_at", "revoked_at"]
    list_filter = ["store", "read_only", ("revoked_at", admin.EmptyFieldListFilter)]
    search_fields = ["name", "prefix"]
    readonly_fields = ["prefix", "created_at", "revoked_at"]
    actions = ["delete_selected", "revoke"]

    def get_exclude(self, request: HttpRequest, obj: Any = None) -> list[str]:
        """Public keys are made in the console, beside their snippets."""
        return ["read_only"] if obj and obj.is_public else ["origins", "calls_a_minute"]

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        if change:
            obj.save(update_fields=form.changed_data)  # never undoes a revocation made meanwhile
        else:
            obj.reserve()

    def response_add(
        self, request: HttpRequest, obj: Any, post_url_continue: str | None = None
    ) -> HttpResponse:
        return redirect("admin:api_apikey_issued", obj.pk)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.issued)
        return [path("<int:pk>/issued/", view, name="api_apikey_issued"), *super().get_urls()]

    def issued(self, request: HttpRequest, pk: int) -> HttpResponse:
        """Makes a new key's secret as it first shows it, so the secret is never stored."""
        if not self.has_add_permission(request):
            raise PermissionDenied
        key = get_object_or_404(ApiKey, pk=pk)
        page = {"title": f"A new key for {key.store}", "secret": key.issue_reserved()}
        context = self.admin_site.each_context(request) | page
        return TemplateResponse(request, "admin/api/issued.html", context)

    @admin.action(permissions=["change"], description="Revoke selected API keys")
    def revoke(self, request: HttpRequest, keys: Rows) -> None:
        for key in keys:
            key.revoke()
        self.message_user(request, f"Revoked: {len(keys)}.")
