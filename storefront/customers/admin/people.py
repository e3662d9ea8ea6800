from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.html import format_html

from storefront.catalogue.admin.base import StoreRowAdmin, StoreRowForm
from storefront.config.large_admin import MAX_COUNTED, Deletion, Rows, capped_count
from storefront.customers.consent import request_consent
from storefront.customers.models import Customer, Erasure, ErasureKey, Event
from storefront.customers.privacy import erase, erased_among, export_customer


class CustomerForm(StoreRowForm):
    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        for name in {"external_id", "email"} & set(self.changed_data) & set(cleaned):
            if "store" in cleaned and erased_among(cleaned["store"], [cleaned[name]]):
                self.add_error(name, "This was erased. Delete its row under Erasures to allow it.")
        return cleaned


@admin.register(Customer)
class CustomerAdmin(StoreRowAdmin):
    form = CustomerForm
    list_display = ["external_id", "name", "email", "store", "mail_consent", "personalised"]
    list_filter = ["store", "mail_consent", "personalised", "simulated"]
    search_fields = ["external_id", "name", "email"]
    search_help_text = "By id, name or address."
    autocomplete_fields = ["interests"]
    readonly_fields = [
        "user",
        "consent_requested_at",
        "unsubscribed_at",
        "simulated",
        "created_at",
        "activity",
    ]
    actions = ["delete_selected", "export", "ask_to_confirm"]

    def activity(self, customer: Customer) -> str:
        events = reverse("admin:customers_event_changelist")
        link = format_html('<a href="{}?customer={}">Their events</a>', events, customer.pk)
        return link if customer.pk else "None yet"

    def save_model(self, request: HttpRequest, obj: Customer, form: Any, change: bool) -> None:
        if "mail_consent" in form.changed_data:
            obj.unsubscribed_at = None if obj.mail_consent else timezone.now()
            obj.consent_requested_at = None
        obj.save()

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Deletion:
        """Leaves their purchases out of the events that go."""
        names, counts, forbidden, blocking = super().get_deleted_objects(objs, request)
        events = Event.objects.filter(customer__in=list(objs)).exclude(kind=Event.Kind.PURCHASE)
        counts.pop("events", None)
        if count := capped_count(events):
            counts["events other than purchases"] = f"{count:,}" + " or more" * (
                count == MAX_COUNTED
            )
        return names, counts, forbidden, blocking

    def delete_model(self, request: HttpRequest, obj: Customer) -> None:
        erase(obj)

    def delete_queryset(self, request: HttpRequest, queryset: Rows) -> None:
        erase(*queryset)

    @admin.action(permissions=["view"], description="Export all data of one customer")
    def export(self, request: HttpRequest, customers: Rows) -> HttpResponse | None:
        if capped_count(customers, 2) != 1:
            self.message_user(request, "Select one customer to export.", "error")
            return None
        saved = {"Content-Disposition": 'attachment; filename="customer.json"'}
        return JsonResponse(export_customer(customers.get()), headers=saved)

    @admin.action(permissions=["change"], description="Ask to confirm their address for offers")
    def ask_to_confirm(self, request: HttpRequest, customers: Rows) -> None:
        waiting = customers.exclude(consent_requested_at=None).select_related("store")
        asked = sum(map(request_consent, waiting))
        self.message_user(
            request,
            f"Mails queued: {asked:,}. Only those who asked for offers get one, at most once an "
            "hour, and only if the site has a mail server.",
        )


@admin.register(Erasure)
class ErasureAdmin(StoreRowAdmin):
    """Deleting a row lets that id or address be a customer again."""

    list_display = ["digest", "store"]
    search_fields = ["digest__exact"]
    search_help_text = "By the whole id or address that was erased."

    def get_search_results(
        self, request: HttpRequest, queryset: Rows, search_term: str
    ) -> tuple[Rows, bool]:
        if name := search_term.strip():
            digests = [key.digest(name) for key in ErasureKey.objects.all()]
            queryset = queryset.filter(digest__in=digests)
        return queryset, False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False
