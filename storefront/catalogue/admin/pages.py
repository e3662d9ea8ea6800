from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest

from recommender.data.tokens import ENGLISH, LANGUAGES
from storefront.catalogue.admin.base import StoreRowAdmin, StoreRowForm
from storefront.catalogue.models import OFFERED, Alias, Category, Product, Store, Variant
from storefront.config.large_admin import Deletion, LargeAdmin, Rows, names_of
from storefront.jobs.queue import enqueue


@admin.register(Store)
class StoreAdmin(LargeAdmin):
    list_display = ["name", "slug", "currency", "time_zone", "is_demo"]
    list_filter = ["is_demo"]
    search_fields = ["name", "slug"]
    ordering = ["slug"]

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **options: Any) -> Any:
        if db_field.name != "language":
            return super().formfield_for_dbfield(db_field, request, **options)
        choices = [(name, name.title()) for name in LANGUAGES]
        return forms.ChoiceField(choices=choices, initial=ENGLISH, help_text=db_field.help_text)

    def save_model(self, request: HttpRequest, obj: Store, form: Any, change: bool) -> None:
        obj.save()
        if change and {"rating_min", "rating_max", "language"} & set(form.changed_data):
            enqueue("rebuild", obj.slug)  # snapshots hold the old scale and the old stems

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
class CategoryAdmin(StoreRowAdmin):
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


STANDINGS = {
    "yes": ("Offered", OFFERED),
    "sold-out": ("Sold out", Q(stock__lte=0)),
    "hidden": ("Hidden", Q(active=False)),
    "undescribed": ("Named only by an event", Q(described=False)),
    "deleted": ("Deleted", Q()),
}


class OfferedFilter(admin.SimpleListFilter):
    title = parameter_name = "offered"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        return [(key, title) for key, (title, _) in STANDINGS.items()]

    def queryset(self, request: HttpRequest, queryset: Rows) -> Rows:
        """Deleted products are listed only when they are asked for."""
        _, condition = STANDINGS.get(self.value() or "", ("", Q()))
        return queryset.filter(condition, archived=self.value() == "deleted")


class AliasInline(admin.TabularInline[Alias, Product]):
    model = Alias
    fields = ["code"]
    extra = 0


class VariantInline(admin.TabularInline[Variant, Product]):
    """Only shown: variants come from the shop's platform."""

    model = Variant
    fields = ["options", "sku", "price", "sale_price", "stock", "active"]

    def has_add_permission(self, request: HttpRequest, obj: Product | None = None) -> bool:
        return False

    has_change_permission = has_delete_permission = has_add_permission


@admin.register(Product)
class ProductAdmin(StoreRowAdmin):
    list_display = ["name", "external_id", "store", "price", "stock", "active"]
    list_filter = ["store", OfferedFilter]
    search_fields = ["name", "external_id", "aliases__code__exact"]
    search_help_text = "By name, id or SKU."
    autocomplete_fields = ["categories"]
    actions = ["delete_selected", "hide", "show"]

    def get_inlines(self, request: HttpRequest, obj: Product | None) -> list[Any]:
        return [AliasInline, *([VariantInline] if obj and obj.variants.exists() else [])]

    @admin.action(permissions=["change"], description="Hide selected products")
    def hide(self, request: HttpRequest, products: Rows) -> None:
        self.message_user(request, f"Hidden: {products.update(active=False):,}.")

    @admin.action(permissions=["change"], description="Show selected products")
    def show(self, request: HttpRequest, products: Rows) -> None:
        self.message_user(request, f"Shown: {products.update(active=True):,}.")

    def save_model(self, request: HttpRequest, obj: Product, form: Any, change: bool) -> None:
        obj.described = True
        if "brand" in form.changed_data:  # engines and exports read it among the attributes
            others = {name: text for name, text in obj.attributes.items() if name != "brand"}
            obj.attributes = others | ({"brand": obj.brand} if obj.brand else {})
        elif "attributes" in form.changed_data:
            obj.brand = str(obj.attributes.get("brand", obj.brand))[:200]
        obj.save()

    def get_search_results(
        self, request: HttpRequest, queryset: Rows, search_term: str
    ) -> tuple[Rows, bool]:
        """A picker offers no deleted product."""
        if "field_name" in request.GET:
            queryset = queryset.filter(archived=False)
        return super().get_search_results(request, queryset, search_term)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Deletion:
        """Nothing goes with a product, since deleting archives it."""
        kept = "is archived. Its sales stay, and so do the rules and campaigns that name it."
        chosen = list(objs)
        return [f"{name} {kept}" for name in names_of(chosen)], {"products": len(chosen)}, set(), []
