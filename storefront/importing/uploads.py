"""An upload's life: previewed and kept, loaded by a job, reported, and forgotten."""

import io
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile, File
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from storefront.catalogue.models import Store
from storefront.importing import formats, limits
from storefront.importing.cells import cell_text, column_key
from storefront.importing.mappings import saved_mapping
from storefront.importing.models import Import, Upload
from storefront.importing.options import Options, Source
from storefront.importing.tables import Placing, about, find_table
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue

PREVIEW_ROWS, PREVIEW_CHARACTERS = 5, 60
SECONDS_BETWEEN_REPORTS = 0.5


def receive(
    slug: str, store: Store | None, files: Sequence["UploadedFile[Any]"], options: Options
) -> Upload:
    """Keeps the files, if every one of them is a table. Without a store, they are for a new one."""
    previews = []
    for file in files:
        preview = {"name": cell_text(file.name or "")[:200], "size": file.size}
        with about(str(preview["name"])):
            limits.check_size(file.size or 0)
        previews.append(preview | _preview(preview, file, store, Placing()))
    for preview, file in zip(previews, files, strict=True):
        file.seek(0)
        preview["path"] = default_storage.save(_new_path(), file)
    return Upload.objects.create(store=slug, target=store, files=previews, options=asdict(options))


def place_table(file: dict[str, Any], store: Store | None, placing: Placing) -> None:
    """Previews a kept file again, with this separator, header row and sheet."""
    with default_storage.open(file["path"]) as content:
        file |= _preview(file, content, store, placing)


def choose_format(file: dict[str, Any], name: str) -> None:
    """Sets a previewed file's format, and maps its columns as far as their names tell."""
    format, header = formats.FORMATS.get(name), file["header"]
    found = format.columns(header) if format else {}
    columns = {field: header[at] for field, at in found.items()}
    file |= {"format": name, "columns": columns}


def queue_dry_run(upload: Upload) -> None:
    """Works out what the files would change, once each has a format."""
    ready = all(file["format"] for file in upload.files)
    upload.dry_run = enqueue("preview-import", upload.slug, upload=upload.pk) if ready else None
    upload.forecast = {}
    upload.save(update_fields=["dry_run", "forecast"])


def dry_run(upload: Upload, job: Job) -> None:
    from storefront.importing.loading import load

    options = replace(Options(**upload.options), dry_run=True)
    try:
        _refuse_if_taken(upload)
        reports = load(upload.slug, _sources(upload), options)
        forecast: dict[str, Any] = {"reports": [report.summary() for report in reports]}
    except ValidationError as error:
        forecast = {"refusal": " ".join(error.messages)}
    Upload.objects.filter(pk=upload.pk, dry_run=job).update(forecast=forecast)


def run(upload: Upload, job: Job) -> None:
    from storefront.importing.loading import load
    from storefront.importing.report import write_skipped

    reported_at = 0.0

    def progress(share: float, message: str) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > SECONDS_BETWEEN_REPORTS:
            job.report(share, message)
            reported_at = time.monotonic()

    def claim(store: Store, record: Import) -> None:
        if upload.target_id not in (None, store.pk):
            raise ValidationError("The store was renamed or deleted meanwhile. Start again.")
        upload.target, upload.loaded_as = store, record
        upload.save(update_fields=["target", "loaded_as"])

    _refuse_if_taken(upload)
    reports = load(upload.slug, _sources(upload), Options(**upload.options), progress, claim)
    if any(report.skipped for report in reports):
        write_skipped(text := io.StringIO(), reports)
        content = ContentFile(text.getvalue().encode("utf-8-sig"))
        upload.skipped_path = default_storage.save(_new_path(), content)
    upload.reports = [report.summary() for report in reports]
    upload.files = [file | {"rows": []} for file in upload.files]  # the preview has served
    upload.forecast = {}
    upload.save(update_fields=["skipped_path", "reports", "files", "forecast"])


def delete_files(upload: Upload) -> None:
    """Those that were uploaded. Its skipped rows stay."""
    for file in upload.files:
        default_storage.delete(file["path"])


def _refuse_if_taken(upload: Upload) -> None:
    if upload.target is None and Store.objects.filter(slug=upload.store).exists():
        raise ValidationError(
            f"These files were for a new store, and another has taken /{upload.store}/ since. "
            "Discard them, and upload them to that store or under another name."
        )


def _sources(upload: Upload) -> list[Source]:
    """Only what differs from the header's own reading counts as mapped by the user."""
    sources = []
    for file in upload.files:
        told = formats.recognise(file["header"])
        choose_format(guess := {"header": file["header"]}, file["format"])
        columns = {f: c for f, c in file["columns"].items() if c != guess["columns"].get(f, "")}
        plain = told and told.name == file["format"] and not columns and not file.get("remembered")
        layout = ("" if plain else file["format"]), columns, file.get("as_mapped", False)
        opened, placing = partial(default_storage.open, file["path"]), file.get("placing", {})
        sources.append(Source(file["name"], opened, *layout, Placing(**placing)))
    return sources


def _preview(
    file: dict[str, Any], content: "IO[bytes] | File[Any]", store: Store | None, placing: Placing
) -> dict[str, Any]:
    with about(file["name"]):
        table = find_table(content, formats.fit, placing)
        rows = [
            [cell_text(cell)[:PREVIEW_CHARACTERS] for cell in row[: len(table.header)]]
            for _, row in islice(table.rows(), PREVIEW_ROWS)
        ]
    unmapped = Source(file["name"], io.BytesIO)
    saved = saved_mapping(store.pk if store else None, table.header, unmapped)
    preview: dict[str, Any] = {"header": table.header, "rows": rows, "placing": asdict(placing)}
    preview |= {"sheets": list(filter(None, [table.grid.sheet, *table.other_sheets]))}
    preview |= {"as_mapped": saved.as_mapped, "remembered": saved is not unmapped}
    told = formats.recognise(table.header)
    choose_format(preview, saved.format or (told.name if told else ""))
    spelled = {column_key(name): name for name in table.header}
    preview["columns"] |= {f: spelled.get(column_key(c), "") for f, c in saved.columns.items()}
    preview["headerless"] = not preview["format"] and table.seems_headerless
    return preview


def _new_path() -> str:
    return f"uploads/{secrets.token_hex(16)}"
