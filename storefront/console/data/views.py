"""Uploading files, from their preview to their report, and downloading the store's own."""

import re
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
from storefront.importing import undo, uploads
from storefront.importing.exporting import EXPORTS
from storefront.importing.models import Upload
from storefront.importing.spreadsheets import csv_parts
from storefront.jobs.priority import waits_for
from storefront.jobs.queue import enqueue
from storefront.serving.runtime.state import StoreState, store_state

RECENT = 10
# A refusal names the options of `ira load`, which are fields of the form here.
OPTIONS_AS_FIELDS = {
    ": --day-first or --month-first": " under “Dates” below.",
    ": --decimal . or --decimal ,": " below.",
    "with --scale MIN MAX": "below",
    "use --as-mapped": "tick “Load it as mapped”",
    "use --complete": "say so under “Products that a catalogue lacks”",
    "with --header-row NUMBER": "under “Header row”",
    "with --format (ratings|events) --column .*?'\\.": "under “This file holds”.",
    r"with (--format \S+ )?--column \w+=(HEADER|'.*?')( or --column \w+=HEADER)?": "in “Columns”",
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
    if form.is_valid() and (received := _receive(state.store.slug, state.store, form)):
        return redirect("console:upload", received.pk)
    recent = Upload.objects.filter(target=state.store).select_related("job")[:RECENT]
    return page(request, state, "data/data.html", form=form, uploads=recent, exports=EXPORTS)


@staff_view
@_for_keepers
def new_store(request: HttpRequest) -> HttpResponse:
    form = NewStoreForm(request.POST, request.FILES) if request.method == "POST" else NewStoreForm()
    if form.is_valid() and (received := _receive(form.slug, None, form)):
        return redirect("console:upload", received.pk)
    unfinished = Upload.objects.filter(target=None).select_related("job")
    return page(request, None, "data/new_store.html", form=form, uploads=unfinished[:RECENT])


@staff_view
@_for_keepers
def upload(request: HttpRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload.objects.select_related("job"), pk=pk)
    state = store_state(upload.slug) if upload.target else None
    if job := {"loading": upload.job, "undoing": upload.undoing}.get(upload.stage):
        context: dict[str, Any] = {"upload": upload, "job": job, "waiting": waits_for(job)}
        return page(request, state, "data/loading.html", "progress", **context)
    if is_htmx(request) and request.method == "GET":
        if "forecast" in request.GET and not upload.reports:
            return page(request, state, "data/preview.html", "forecast", **_forecast(upload))
        return HttpResponseClientRefresh()  # the job that the page was watching has ended
    if upload.reports:
        latest = upload.target and undo.latest(upload.target)
        context = {"upload": upload, "reports": _in_form_words(upload.reports)}
        context["undoable"] = latest and latest.pk == upload.loaded_as_id
        return page(request, state, "data/report.html", **context)
    return _mapping(request, state, upload)


@staff_view
@_for_keepers
@require_POST
def take_back(request: HttpRequest, pk: int) -> HttpResponse:
    with transaction.atomic():
        upload = get_object_or_404(Upload.objects.select_for_update(), pk=pk)
        if upload.stage == "done":
            upload.undoing = enqueue("undo-import", upload.slug, upload=pk)
            upload.save(update_fields=["undoing"])
    return redirect("console:upload", pk)


@staff_view
@_for_keepers
@require_POST
def discard(request: HttpRequest, pk: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=pk)
    if upload.stage in ("loading", "undoing"):
        return redirect("console:upload", pk)
    upload.delete()
    return redirect("console:data", upload.slug) if upload.target else redirect("console:new-store")


@staff_view
@_for_keepers
def skipped_rows(request: HttpRequest, pk: int) -> FileResponse:
    upload = get_object_or_404(Upload.objects.exclude(skipped_path=""), pk=pk)
    if not default_storage.exists(upload.skipped_path):
        raise Http404
    file = default_storage.open(upload.skipped_path)
    return FileResponse(file, as_attachment=True, filename=f"{upload.slug}-skipped-rows.csv")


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


def _receive(slug: str, store: Store | None, form: UploadForm) -> Upload | None:
    try:
        upload = uploads.receive(slug, store, form.cleaned_data["tables"], form.options())
    except ValidationError as error:
        form.add_error("tables", error)
        return None
    with transaction.atomic():
        uploads.queue_dry_run(upload)
    return upload


def _mapping(request: HttpRequest, state: StoreState | None, upload: Upload) -> HttpResponse:
    posted = request.POST or None
    files, reading = _forms(upload, posted)
    failure = upload.job.message if upload.job else ""
    if posted:
        try:
            same = all([form.keep(upload.target) for form in files])  # noqa: C419 (each must keep)
        except ValidationError as error:
            same, failure = False, " ".join(error.messages)
        reading.keep()
        wanted = "start" in posted and same
        if wanted and all(form.is_valid() for form in (*files, reading)):
            _start(upload)
            return redirect("console:upload", upload.pk)
        with transaction.atomic():
            unstarted = Upload.objects.filter(pk=upload.pk, job=upload.job)
            if unstarted.update(files=upload.files, options=upload.options):
                uploads.queue_dry_run(upload)
        if not wanted:
            files, reading = _forms(upload, None)
    context = {"files": files, "reading": reading, "failure": _in_form_words(failure)}
    return page(request, state, "data/preview.html", "mapping", **context | _forecast(upload))


def _forecast(upload: Upload) -> dict[str, Any]:
    job = upload.dry_run
    failed = job and job.state == job.State.FAILED and job.message
    forecast = _in_form_words(upload.forecast or ({"refusal": failed} if failed else {}))
    return {"upload": upload, "forecast": forecast, "waiting": waits_for(job) if job else ""}


def _in_form_words(message: Any) -> Any:
    """A message, or a report with messages, that names fields in place of options."""
    if isinstance(message, dict):
        return {key: _in_form_words(value) for key, value in message.items()}
    if isinstance(message, list):
        return list(map(_in_form_words, message))
    for option, field in OPTIONS_AS_FIELDS.items() if isinstance(message, str) else ():
        message = re.sub(option, field, message)
    return message


def _forms(upload: Upload, posted: object) -> tuple[list[MappingForm], ReadingForm]:
    files = [MappingForm(posted, file, number) for number, file in enumerate(upload.files)]
    return files, ReadingForm(posted, upload)


@transaction.atomic
def _start(upload: Upload) -> None:
    """A form that is sent twice starts one job."""
    unstarted = Upload.objects.filter(pk=upload.pk, job=upload.job)
    if unstarted.update(files=upload.files, options=upload.options):
        unstarted.update(job=enqueue("import", upload.slug, upload=upload.pk))
