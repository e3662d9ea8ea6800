"""What the admin pages of a store's rows share."""

import math
from typing import Any

from django import forms
from django.db import models
from django.http import HttpRequest

from storefront.config.large_admin import LargeAdmin, Rows


class StoreRowForm(forms.ModelForm[Any]):
    """A row stays in its store, and links to that store's rows only."""

    class Media:
        js = ["admin/js/jquery.init.js", "js/admin-store.js"]

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.instance.pk and "store" in self.fields:
            self.fields["store"].disabled = True

    def clean(self) -> dict[str, Any]:
        super().clean()
        store = self.cleaned_data.get("store")
        for name, value in list(self.cleaned_data.items()):
            if isinstance(self.fields[name], forms.JSONField):
                self._clean_traits(name, {} if value is None else value)
            rows = value if isinstance(value, models.QuerySet) else [value]
            foreign = [
                row for row in rows if store and getattr(row, "store_id", store.pk) != store.pk
            ]
            if foreign:
                self.add_error(name, f"{foreign[0]} belongs to another store.")
        return self.cleaned_data

    def _clean_traits(self, name: str, traits: object) -> None:
        self.cleaned_data[name] = traits
        if not isinstance(traits, dict) or not all(map(_is_plain, [*traits, *traits.values()])):
            self.add_error(name, 'Give names with text or numbers, such as {"colour": "red"}.')


def _is_plain(value: object) -> bool:
    if isinstance(value, str):
        return "\0" not in value
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


class StoreRowAdmin(LargeAdmin):
    form = StoreRowForm
    list_filter = ["store"]
    list_select_related = ["store"]

    def get_search_results(
        self, request: HttpRequest, queryset: Rows, search_term: str
    ) -> tuple[Rows, bool]:
        """A picker also sends the store that its form has chosen."""
        if (store := request.GET.get("within_store", "")).isdecimal():
            queryset = queryset.filter(store=int(store))
        return super().get_search_results(request, queryset, search_term)
