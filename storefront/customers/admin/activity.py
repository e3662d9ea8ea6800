from typing import Any

from django.contrib import admin
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from django.utils import timezone

from storefront.catalogue.admin.base import StoreRowAdmin, StoreRowForm
from storefront.catalogue.models import Product, Store
from storefront.config.large_admin import CappedPaginator, Rows
from storefront.customers.models import Customer, Event, Order, OrderLine
from storefront.customers.recording import check, mark_changed


@transaction.atomic
def delete_events(events: Rows) -> None:
    mark_changed(set(events.values_list("customer", flat=True)))
    events.delete()


class EventForm(StoreRowForm):
    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        if not self.errors:
            stated = {name: cleaned[name] for name in ("kind", "value", "timestamp")}
            check(cleaned["store"], **stated)
        return cleaned


@admin.register(Event)
class EventAdmin(StoreRowAdmin):
    """Newest first, with no other order: no index could serve one."""

    form = EventForm
    paginator = CappedPaginator
    list_display = ["id", "timestamp", "kind", "customer", "product", "value", "order_id", "store"]
    list_filter = ["store", "kind", "timestamp"]
    list_select_related = []  # with joins, the planner may sort the whole table
    sortable_by = ()
    search_fields = ["event_id"]
    search_help_text = "By the whole id of a customer, product, order, visit or event."
    autocomplete_fields = ["customer", "product"]

    def get_queryset(self, request: HttpRequest) -> Rows:
        return super().get_queryset(request).prefetch_related("store", "customer", "product")

    def get_search_results(
        self, request: HttpRequest, queryset: Rows, search_term: str
    ) -> tuple[Rows, bool]:
        """One exact look-up for each index, since text that must be matched reads every row."""
        if not (id_ := search_term.strip()):
            return queryset, False
        found = Q()
        for name in ("order_id", "visit_id", "event_id"):
            if Event.objects.filter(same := Q(**{name: id_, f"{name}__gt": ""})).exists():
                found |= same
        for name, model in (("customer", Customer), ("product", Product)):
            named = model.objects.filter(store__in=Store.objects.all(), external_id=id_)
            if pks := list(named.values_list("pk", flat=True)):
                found |= Q(**{f"{name}__in": pks})
        return queryset.filter(found) if found else queryset.none(), False

    def save_model(self, request: HttpRequest, obj: Event, form: Any, change: bool) -> None:
        if not change:
            obj.timestamp = obj.timestamp or timezone.now()
        obj.save()
        mark_changed([obj.customer_id, form.initial.get("customer") if change else None])

    def delete_model(self, request: HttpRequest, obj: Event) -> None:
        delete_events(Event.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: Rows) -> None:
        delete_events(queryset)


class OrderLineInline(admin.TabularInline[OrderLine, Order]):
    model = OrderLine
    fields = ["name", "quantity", "price"]
    readonly_fields = ["name", "quantity", "price"]
    can_delete = False
    max_num = 0


@admin.register(Order)
class OrderAdmin(StoreRowAdmin):
    """A receipt stays as it was written. Its purchases follow it to another customer, or go."""

    list_display = ["number", "placed_at", "customer", "store"]
    list_filter = ["store", "placed_at"]
    list_select_related = ["store", "customer"]
    search_fields = ["number", "customer__external_id", "customer__email"]
    search_help_text = "By number, or by the customer's id or address. Imported orders are events."
    autocomplete_fields = ["customer"]
    readonly_fields = ["number", "placed_at"]
    inlines = [OrderLineInline]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Order, form: Any, change: bool) -> None:
        obj.save()
        _purchases(obj).update(customer=obj.customer)
        mark_changed([obj.customer_id, form.initial.get("customer")])

    def delete_model(self, request: HttpRequest, obj: Order) -> None:
        delete_events(_purchases(obj))
        obj.delete()

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: Rows) -> None:
        for order in queryset:
            self.delete_model(request, order)


def _purchases(order: Order) -> Rows:
    return Event.objects.filter(store=order.store_id, order_id=order.number, order_id__gt="")
