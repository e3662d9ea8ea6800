"""An upload's life: previewed and kept, loaded by a job, reported, and forgotten."""

import io
import secrets
import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import partial
from itertools import islice
from typing import Any

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile

from storefront.importing import formats, limits
from storefront.importing.cells import cell_text
from storefront.importing.models import Upload
from storefront.importing.options import Options, Source
from storefront.importing.tables import about, find_table
from storefront.jobs.models import Job

PREVIEW_ROWS, PREVIEW_CHARACTERS = 5, 60
SECONDS_BETWEEN_REPORTS = 0.5


def receive(slug: str, files: Sequence["UploadedFile[Any]"], options: Options) -> Upload:
    """Keeps the files, if every one of them is a table."""
    previews = list(map(_preview, files))
    for preview, file in zip(previews, files, strict=True):
        file.seek(0)
        preview["path"] = default_storage.save(_new_path(), file)
    return Upload.objects.create(store=slug, files=previews, options=asdict(options))


def choose_format(file: dict[str, Any], name: str) -> None:
    """Sets a previewed file's format, and maps its columns as far as their names tell."""
    format, header = formats.FORMATS.get(name), file["header"]
    found = format.columns(header) if format else {}
    columns = {field: header[at] for field, at in found.items()}
    file |= {"format": name, "columns": columns}


def run(upload: Upload, job: Job) -> None:
    from storefront.importing.loading import load
    from storefront.importing.report import write_skipped

    sources = [
        Source(f["name"], partial(default_storage.open, f["path"]), f["format"], f["columns"])
        for f in upload.files
    ]
    reported_at = 0.0

    def progress(share: float, message: str) -> None:
        nonlocal reported_at
        if time.monotonic() - reported_at > SECONDS_BETWEEN_REPORTS:
            job.report(share, message)
            reported_at = time.monotonic()

    reports = load(upload.store, sources, Options(**upload.options), progress)
    if any(report.skipped for report in reports):
        write_skipped(text := io.StringIO(), reports)
        content = ContentFile(text.getvalue().encode("utf-8-sig"))
        upload.skipped_path = default_storage.save(_new_path(), content)
    upload.reports = [report.summary() for report in reports]
    upload.files = [file | {"rows": []} for file in upload.files]  # the preview has served
    upload.save(update_fields=["skipped_path", "reports", "files"])


def delete_files(upload: Upload) -> None:
    for file in upload.files:
        default_storage.delete(file["path"])


def forget(upload: Upload) -> None:
    delete_files(upload)
    if upload.skipped_path:
        default_storage.delete(upload.skipped_path)
    upload.delete()


def _preview(file: "UploadedFile[Any]") -> dict[str, Any]:
    name = cell_text(file.name or "")[:200]
    with about(name):
        limits.check_size(file.size or 0)
        table = find_table(file, formats.fit)
        rows = [
            [cell_text(cell)[:PREVIEW_CHARACTERS] for cell in row[: len(table.header)]]
            for _, row in islice(table.rows(), PREVIEW_ROWS)
        ]
    preview = {"name": name, "size": file.size, "header": table.header, "rows": rows}
    format = formats.recognise(table.header)
    choose_format(preview, format.name if format else "")
    return preview


def _new_path() -> str:
    return f"uploads/{secrets.token_hex(16)}"
