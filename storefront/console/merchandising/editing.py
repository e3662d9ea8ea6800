"""What the merchandising forms share: sections, saving, deleting and one-press actions."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator
from typing import Any, ClassVar

from django import forms
from django.contrib import messages
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Model, RestrictedError
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from storefront.catalogue.models import Category, Product
from storefront.console import pickers
from storefront.console.frame import View, page, store_view
from storefront.jobs.models import Job
from storefront.jobs.priority import waits_for
from storefront.serving.models.rules import Segment
from storefront.serving.pipeline.placements import KINDS, placements
from storefront.serving.runtime.state import StoreState

PICKERS = {
    Product: (pickers.ProductField, pickers.ProductsField),
    Category: (pickers.CategoryField, pickers.CategoriesField),
}


def placement_titles(state: StoreState, kinds: Collection[str] = KINDS) -> dict[str, str]:
    """The titles of the store's placements by name. Two with one title also show their names."""
    chosen = {name: each.title for name, each in placements(state).items() if each.kind in kinds}
    uses = Counter(chosen.values())
    return {name: f"{each} ({name})" if uses[each] > 1 else each for name, each in chosen.items()}


def form_field(field: Any, **options: Any) -> forms.Field | None:
    """Products and categories get a picker, and dates a calendar."""
    if field.related_model in PICKERS:
        options["form_class"] = PICKERS[field.related_model][bool(field.many_to_many)]
    elif field.get_internal_type() == "DateField":
        options["widget"] = forms.DateInput({"type": "date"}, "%Y-%m-%d")
    made: forms.Field | None = field.formfield(**options)
    return made


class RowForm(pickers.StoreForm, forms.ModelForm[Any]):
    """The form of one row of a store."""

    noun: ClassVar[str]
    list_url: ClassVar[str]
    page_url: ClassVar[str] = ""  # the row's own page, if it has one
    layout: ClassVar[dict[str, str]]  # each section's title and fields
    page_template: ClassVar[str] = "edit.html"

    class Meta:
        formfield_callback = form_field

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, label_suffix="", **options)
        self.instance.store = self.store
        if isinstance(segment := self.fields.get("segment"), forms.ModelChoiceField):
            segment.queryset = Segment.objects.filter(store=self.store)
            segment.empty_label = "Everyone"

    def sections(self) -> Iterator[tuple[str, list[forms.BoundField]]]:
        for title, names in self.layout.items():
            yield title, [self[name] for name in names.split()]

    def saved(self) -> None:
        """Further work, in the transaction that saves the row."""


def row_of(state: StoreState, model: Any, pk: int) -> Any:
    return get_object_or_404(model, store=state.store, pk=pk)


def edit(request: HttpRequest, state: StoreState, form: RowForm, **context: Any) -> HttpResponse:
    slug = state.store.slug
    if form.is_bound and "preview" not in request.POST and form.is_valid():
        with transaction.atomic():
            row = form.save()
            form.saved()
        messages.success(request, f"Saved “{row}”.")
        if form.page_url:
            return redirect(form.page_url, slug, row.pk)
        return redirect(form.list_url, slug)
    back = reverse(form.list_url, args=[slug])
    template = f"merchandising/{form.page_template}"
    return page(request, state, template, "preview", form=form, back=back, **context)


def bound(
    request: HttpRequest, state: StoreState, form_class: type[RowForm], pk: int | None
) -> RowForm:
    row = None if pk is None else row_of(state, form_class._meta.model, pk)
    data = request.POST if request.method == "POST" else None
    return form_class(data, instance=row, store=state.store)


def edit_view(form_class: type[RowForm]) -> View:
    @store_view
    def view(request: HttpRequest, state: StoreState, pk: int | None = None) -> HttpResponse:
        return edit(request, state, bound(request, state, form_class, pk))

    return view


def action_view(form_class: type[RowForm], **actions: Callable[[Any], object]) -> View:
    """A view that does one named thing to a row. Every row can be deleted.

    It leads to the row's page, or to the list if there is none or the form has a field `in_list`.
    """

    @store_view
    @require_POST
    def view(request: HttpRequest, state: StoreState, pk: int, action: str) -> HttpResponse:
        row = row_of(state, form_class._meta.model, pk)
        if action == "delete":
            _delete(request, row)
            return redirect(form_class.list_url, state.store.slug)
        if action not in actions:
            raise Http404
        try:
            actions[action](row)
        except ValidationError as error:
            messages.error(request, " ".join(error.messages))
        if form_class.page_url and "in_list" not in request.POST:
            return redirect(form_class.page_url, state.store.slug, pk)
        return redirect(form_class.list_url, state.store.slug)

    return view


def _delete(request: HttpRequest, row: Model) -> None:
    try:
        row.delete()
    except RestrictedError as error:
        users = ", ".join(sorted(f"“{each}”" for each in error.restricted_objects))
        messages.error(request, f"“{row}” is still used by {users}.")
    else:
        messages.success(request, f"Deleted “{row}”.")


def job_context(state: StoreState, kind: str, **arguments: int) -> dict[str, Any]:
    """For the partial `job`: the job that runs or comes next, or else the last one."""
    wanted = {f"arguments__{name}": value for name, value in arguments.items()}
    jobs = Job.objects.filter(store=state.store.slug, kind=kind, **wanted)
    pending = jobs.filter(state__in=[Job.State.RUNNING, Job.State.WAITING]).order_by("due_at")
    job = pending.first() or jobs.order_by("pk").last()
    return {"job": job, "waits_for": waits_for(job) if job else ""}
