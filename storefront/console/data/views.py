"""Uploading files, from their preview to their report, and downloading the store's own."""

from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied, ValidationError
from django.core.files.storage import default_storage
from django.db import transaction
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import get_object_or_404, redirect
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRefresh

from storefront.catalogue.models import Store
from storefront.console.data.forms import MappingForm, NewStoreForm, ReadingForm, UploadForm
from storefront.console.frame import View, is_htmx, page, staff_view, store_view
from storefront.console.navigation import DATA_PERMISSIONS
from storefront.importing import uploads
from storefront.importing.exporting import EXPORTS
from storefront.importing.models import Upload
from storefront.importing.spreadsheets import csv_parts
from storefront.jobs.queue import enqueue
from storefront.serving.runtime.state import StoreState, store_state

RECENT = 10
# A refusal names the options of `ira load`, which are fields of the form here.
OPTIONS_AS_FIELDS = {
    ": --day-first or --month-first": " under “Dates” below.",
    ": --decimal . or --decimal ,": " below.",
    "with --scale MIN MAX": "below",
}


def _for_keepers(view: View) -> View:
    """Lets in only staff who may change products and customers."""

    @wraps(view)
    def guarded(request: HttpRequest, *state: StoreState, **parts: Any) -> HttpResponseBase:
        if not request.user.has_perms(DATA_PERMISSIONS):
            raise PermissionDenied("Files are for those who may change products and customers.")
        return view(request, *state, **parts)

    return guarded


@store_view
@_for_keepers
def data(request: HttpRequest, state: StoreState) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid() and (received := _receive(state.store.slug, form)):
        return redirect("console:upload", received.pk)
    recent = Upload.objects.filter(store=state.store.slug).select_related("job")[:RECENT]
    return page(request, state, "data/data.html", form=form, uploads=recent, exports=EXPORTS)


@staff_view
@_for_keepers
def new_store(request: HttpRequest) -> HttpResponse:
    form = NewStoreForm(request.POST, request.FILES) if request.method == "POST" else NewStoreForm()
    if form.is_valid() and (received := _receive(form.slug, form)):
        return redirect("console:upload", received.pk)
    unfinished = Upload.objects.exclude(store__in=Store.objects.values("slug")).select_related(
        "job"
    )
    return page(request, None, "data/new_store.html", form=form, uploads=unfinished[:RECENT])


@staff_view
@_for_keepers
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.select_related("job"), pk=pk)
    exists = Store.objects.filter(slug=upload.store).exists()
    state = store_state(upload.store) if exists else None
    if upload.stage == "loading":
        return page(request, state, "data/loading.html", "progress", upload=upload)
    if is_htmx(request) and request.method == "GET":
        return HttpResponseClientRefresh()  # the job that the page was watching has ended
    if upload.stage == "done":
        return page(request, state, "data/report.html", upload=upload)
    return _mapping(request, state, upload)


@staff_view
@_for_keepers
@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=pk)
    if upload.stage == "loading":
        return redirect("console:upload", pk)
    uploads.forget(upload)
    if Store.objects.filter(slug=upload.store).exists():
        return redirect("console:data", upload.store)
    return redirect("console:new-store")


@staff_view
@_for_keepers
def skipped_rows(request: HttpRequest, pk: int) -> FileResponse:
    upload = get_object_or_404(Upload.objects.exclude(skipped_path=""), pk=pk)
    if not default_storage.exists(upload.skipped_path):
        raise Http404
    file = default_storage.open(upload.skipped_path)
    return FileResponse(file, as_attachment=True, filename=f"{upload.store}-skipped-rows.csv")


@store_view
@_for_keepers
def export(request: HttpRequest, state: StoreState, what: str) -> StreamingHttpResponse:
    if what not in EXPORTS:
        raise Http404
    disposition = content_disposition_header(True, f"{state.store.slug}-{what}.csv")
    return StreamingHttpResponse(
        csv_parts(*EXPORTS[what](state.store)),
        content_type="text/csv; charset=utf-8",
        headers={"Content-Disposition": disposition},
    )


def _receive(slug: str, form: UploadForm) -> Upload | None:
    try:
        return uploads.receive(slug, form.cleaned_data["tables"], form.options())
    except ValidationError as error:
        form.add_error("tables", error)
        return None


def _mapping(request: HttpRequest, state: StoreState | None, upload: Upload) -> HttpResponse:
    posted = request.POST or None
    files, reading = _forms(upload, posted)
    if posted:
        same_formats = all([form.keep() for form in files])  # noqa: C419 (each must keep its own)
        reading.keep()
        wanted = "start" in posted and same_formats
        if wanted and all(form.is_valid() for form in (*files, reading)):
            _start(upload)
            return redirect("console:upload", upload.pk)
        Upload.objects.filter(pk=upload.pk, job=upload.job).update(
            files=upload.files, options=upload.options
        )
        if not wanted:
            files, reading = _forms(upload, None)
    failure = upload.job.message if upload.job else ""
    for option, field in OPTIONS_AS_FIELDS.items():
        failure = failure.replace(option, field)
    context = {"upload": upload, "files": files, "reading": reading, "failure": failure}
    return page(request, state, "data/preview.html", "mapping", **context)


def _forms(upload: Upload, posted: object) -> tuple[list[MappingForm], ReadingForm]:
    files = [MappingForm(posted, file, number) for number, file in enumerate(upload.files)]
    return files, ReadingForm(posted, upload)


@transaction.atomic
def _start(upload: Upload) -> None:
    """A form that is sent twice starts one job."""
    unstarted = Upload.objects.filter(pk=upload.pk, job=upload.job)
    if unstarted.update(files=upload.files, options=upload.options):
        unstarted.update(job=enqueue("import", upload.store, upload=upload.pk))
