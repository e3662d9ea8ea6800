"""Admin pages that stay quick on large tables."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.actions import delete_selected
from django.contrib.auth import get_permission_codename
from django.core.paginator import Paginator
from django.db import models
from django.http import HttpRequest, HttpResponse

MAX_COUNTED = 10_000
MAX_DELETED = 500
MAX_NAMED = 50
Rows = models.QuerySet[Any]


def capped_count(rows: Rows, cap: int = MAX_COUNTED) -> int:
    return rows.order_by().values("pk")[:cap].count()


class CappedPaginator(Paginator[Any]):
    """Pages through the first rows only. A search or a filter reaches the others."""

    @cached_property
    def count(self) -> int:
        assert isinstance(self.object_list, models.QuerySet)
        return capped_count(self.object_list)

    @property
    def capped(self) -> bool:
        return self.count == MAX_COUNTED


class LargeAdmin(admin.ModelAdmin[Any]):
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    list_per_page = 50
    ordering = ["-pk"]
    actions = ["delete_selected"]

    @admin.action(permissions=["delete"], description="Delete selected %(verbose_name_plural)s")
    def delete_selected(self, request: HttpRequest, rows: Rows) -> HttpResponse | None:
        if capped_count(rows, MAX_DELETED + 1) > MAX_DELETED:
            too_many = f"Nothing was deleted. Select at most {MAX_DELETED} at a time."
            self.message_user(request, too_many, messages.ERROR)
            return None
        return delete_selected(self, request, rows)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[Any], dict[str, Any], set[str], list[str]]:
        """Counts what goes with the chosen rows, where Django would load and list all of it."""
        chosen = list(objs)
        names = [str(row) for row in chosen[:MAX_NAMED]]
        names += [f"and {len(chosen) - MAX_NAMED} more"] if len(chosen) > MAX_NAMED else []
        counts, forbidden = {}, set()
        for rows in _cascade(self.model.objects.filter(pk__in=[row.pk for row in chosen])):
            meta, count = rows.model._meta, capped_count(rows)
            if count:
                name = str(meta.verbose_name_plural)
                counts[name] = f"{count:,}" + (" or more" if count == MAX_COUNTED else "")
                right = f"{meta.app_label}.{get_permission_codename('delete', meta)}"
                if self.admin_site.is_registered(rows.model) and not request.user.has_perm(right):
                    forbidden.add(name)
        return names, counts, forbidden, []


class ReadOnlyAdmin(LargeAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def _cascade(chosen: Rows) -> Iterable[Rows]:
    """The rows of each table that a deletion reaches, by the shortest way there."""
    reached = [_with_descendants(chosen)]
    for rows in reached:
        for relation in _dependants(rows.model):
            if relation.related_model not in [each.model for each in reached]:
                theirs = relation.related_model.objects
                reached.append(theirs.filter(**{f"{relation.field.name}__in": rows}))
    return reached


def _with_descendants(rows: Rows) -> Rows:
    everything = rows.model.objects.values_list("pk", flat=True)
    for relation in _dependants(rows.model):
        if relation.related_model is rows.model:
            found = set(rows.values_list("pk", flat=True))
            while more := set(everything.filter(**{f"{relation.field.name}__in": found})) - found:
                found |= more
            rows = rows.model.objects.filter(pk__in=found)
    return rows


def _dependants(model: type[models.Model]) -> list[Any]:
    relations: Any = model._meta.related_objects
    return [relation for relation in relations if relation.on_delete is models.CASCADE]
