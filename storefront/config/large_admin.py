"""Admin pages that stay quick on large tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

from django.contrib import admin, messages
from django.contrib.admin.actions import delete_selected
from django.contrib.auth import get_permission_codename
from django.core.paginator import Paginator
from django.db import models
from django.db.models import Q
from django.http import HttpRequest, HttpResponse

MAX_COUNTED = 10_000
MAX_DELETED = 500
MAX_NAMED = 50
Model = type[models.Model]
Rows = models.QuerySet[Any]
Deletion = tuple[
    list[Any], dict[str, Any], set[str], list[str]
]  # names, counts, forbidden, blocking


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

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Deletion:
        """Counts what goes with the chosen rows, where Django would load and list all of it."""
        chosen = list(objs)
        reached = _cascade(self.model.objects.filter(pk__in=[row.pk for row in chosen]))
        names, counts, forbidden = names_of(chosen), {}, set()
        for model, rows in reached.items():
            meta, count = model._meta, capped_count(rows)
            if count:
                name = str(meta.verbose_name_plural)
                counts[name] = f"{count:,}" + (" or more" if count == MAX_COUNTED else "")
                right = f"{meta.app_label}.{get_permission_codename('delete', meta)}"
                if self.admin_site.is_registered(model) and not request.user.has_perm(right):
                    forbidden.add(name)
        return names, counts, forbidden, names_of(_restricting(reached))


class ReadOnlyAdmin(LargeAdmin):
    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False


def names_of(rows: Iterable[object]) -> list[str]:
    names = list(map(str, rows))
    more = len(names) - MAX_NAMED
    return [*names[:MAX_NAMED], f"and {more} more"] if more > 0 else names


def _cascade(chosen: Rows) -> dict[Model, Rows]:
    """The rows of each table that a deletion reaches, by the shortest ways there."""
    reached = frontier = {chosen.model: _with_descendants(chosen)}
    while frontier:
        conditions = defaultdict[Any, Q](Q)
        for model, rows in frontier.items():
            for relation in _dependants(model):
                if relation.related_model not in reached:
                    conditions[relation.related_model] |= Q(**{f"{relation.field.name}__in": rows})
        frontier = {model: model.objects.filter(either) for model, either in conditions.items()}
        reached = reached | frontier
    return reached


def _restricting(reached: dict[Model, Rows]) -> Iterator[str]:
    """Names the rows that would stay, and cannot do without one that goes."""
    for model, rows in reached.items():
        for relation in _dependants(model, models.RESTRICT):
            user, field = relation.related_model, relation.field.name
            staying = user.objects.filter(**{f"{field}__in": rows})
            for row in staying.exclude(pk__in=reached.get(user, user.objects.none())):
                needed = getattr(row, field)
                yield f"The {user._meta.verbose_name} “{row}” needs its {field} “{needed}”"


def _with_descendants(rows: Rows) -> Rows:
    everything = rows.model.objects.values_list("pk", flat=True)
    for relation in _dependants(rows.model):
        if relation.related_model is rows.model:
            found = set(rows.values_list("pk", flat=True))
            while more := set(everything.filter(**{f"{relation.field.name}__in": found})) - found:
                found |= more
            rows = rows.model.objects.filter(pk__in=found)
    return rows


def _dependants(model: Model, on_delete: object = models.CASCADE) -> list[Any]:
    """The links to this model, those without a reverse name included."""
    relations: Any = model._meta.get_fields(include_hidden=True)
    return [
        relation
        for relation in relations
        if isinstance(relation, models.ManyToOneRel)
        and relation.on_delete is on_delete
        and not relation.related_model._meta.auto_created
    ]
