"""Background work: loading an upload, and forgetting old ones."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.importing.models import Upload
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler

KEPT_FOR = timedelta(days=7)  # previews and skipped rows hold personal data


@handler("import", "urgent")
def load_upload(job: Job, upload: int) -> None:
    from storefront.importing import uploads

    waiting = Upload.objects.filter(pk=upload, job=job).first()
    if waiting is None:
        raise ValidationError("This upload was discarded, or started again.")
    if not waiting.reports:
        uploads.run(waiting, job)
    enqueue("rebuild", waiting.store)
    uploads.delete_files(waiting)
    job.report(1, f"Loaded {waiting}")


@handler("forget-uploads")
def forget_uploads(job: Job) -> None:
    from storefront.importing import uploads

    for upload in _expired():
        uploads.forget(upload)


@every(timedelta(hours=1))
def queue_forgetting() -> None:
    if _expired().exists():
        enqueue("forget-uploads")


def forget_personal_data(stores: QuerySet[Store], **signal: object) -> None:
    """After an erasure: any row of an upload may be theirs, so only the reports' counts stay."""
    for upload in Upload.objects.filter(store__in=stores.values("slug")):
        if upload.stage != "done":  # its files are still needed: it goes with the next old ones
            Upload.objects.filter(pk=upload.pk).update(created_at=timezone.now() - KEPT_FOR)
        elif upload.skipped_path:
            default_storage.delete(upload.skipped_path)
            for report in upload.reports:
                report["skipped"] = [skip | {"example": ""} for skip in report["skipped"]]
            Upload.objects.filter(pk=upload.pk).update(skipped_path="", reports=upload.reports)


def _expired() -> QuerySet[Upload]:
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    return old.exclude(job__state__in=[Job.State.WAITING, Job.State.RUNNING])
