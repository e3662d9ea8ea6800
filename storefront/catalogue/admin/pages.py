from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from storefront.catalogue.admin.base import StorePartAdmin, StoreRowForm
from storefront.catalogue.models import OFFERED, Alias, Category, Product, Store
from storefront.config.large_admin import LargeAdmin, Rows
from storefront.jobs.queue import enqueue


@admin.register(Store)
class StoreAdmin(LargeAdmin):
    list_display = ["name", "slug", "currency", "time_zone", "is_demo"]
    list_filter = ["is_demo"]
    search_fields = ["name", "slug"]
    ordering = ["slug"]

    def save_model(self, request: HttpRequest, obj: Store, form: Any, change: bool) -> None:
        obj.save()
        if change and {"rating_min", "rating_max"} & set(form.changed_data):
            enqueue("rebuild", obj.slug)  # snapshots hold ratings on the old scale

    def delete_model(self, request: HttpRequest, obj: Store) -> None:
        self.delete_queryset(request, Store.objects.filter(pk=obj.pk))

    @transaction.atomic
    def delete_queryset(self, request: HttpRequest, queryset: Rows) -> None:
        """Its shoppers' logins go too, unless another store uses them."""
        others = Store.objects.exclude(pk__in=queryset)
        logins = User.objects.filter(customer__store__in=queryset, is_staff=False)
        logins.exclude(customer__store__in=others).exclude(is_superuser=True).delete()
        queryset.delete()


class CategoryForm(StoreRowForm):
    def clean(self) -> dict[str, Any]:
        cleaned = super().clean()
        if self.instance.pk:  # nothing is under a new category, so it closes no cycle
            try:
                self.instance.check_parents(*cleaned.get("also_under", ()))
            except ValidationError as error:
                self.add_error("also_under", error)
        return cleaned


@admin.register(Category)
class CategoryAdmin(StorePartAdmin):
    form = CategoryForm
    list_display = ["path", "further_parents", "store"]
    search_fields = ["path"]
    autocomplete_fields = ["parent", "also_under"]
    ordering = ["store", "path"]

    def get_queryset(self, request: HttpRequest) -> Rows:
        return super().get_queryset(request).prefetch_related("also_under")

    @admin.display(description="also under")
    def further_parents(self, category: Category) -> str:
        return ", ".join(parent.path for parent in category.also_under.all())


class OfferedFilter(admin.SimpleListFilter):
    title = parameter_name = "offered"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [("yes", "Offered"), ("sold-out", "Sold out"), ("hidden", "Hidden")]

    def queryset(self, request: HttpRequest, queryset: Rows) -> Rows:
        conditions = {"yes": OFFERED, "sold-out": Q(stock__lte=0), "hidden": Q(active=False)}
        return queryset.filter(conditions.get(self.value() or "", Q()))


class AliasInline(admin.TabularInline[Alias, Product]):
    model = Alias
    fields = ["code"]
    extra = 0


@admin.register(Product)
class ProductAdmin(StorePartAdmin):
    list_display = ["name", "external_id", "store", "price", "stock", "active"]
    list_filter = ["store", OfferedFilter]
    search_fields = ["name", "external_id", "aliases__code__exact"]
    search_help_text = "By name, id or SKU."
    autocomplete_fields = ["categories"]
    inlines = [AliasInline]
    actions = ["delete_selected", "hide", "show"]

    @admin.action(permissions=["change"], description="Hide selected products")
    def hide(self, request: HttpRequest, products: Rows) -> None:
        self.message_user(request, f"Hidden: {self._set_active(products, False):,}.")

    @admin.action(permissions=["change"], description="Show selected products")
    def show(self, request: HttpRequest, products: Rows) -> None:
        self.message_user(request, f"Shown: {self._set_active(products, True):,}.")

    @transaction.atomic
    def _set_active(self, products: Rows, active: bool) -> int:
        self.touch(products)
        return products.update(active=active)
