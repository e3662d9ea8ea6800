"""Background work: trying, loading and undoing an upload, and forgetting old ones."""

from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db.models import QuerySet
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.utils import timezone

from storefront.catalogue.models import Store
from storefront.importing import undo
from storefront.importing.models import Upload
from storefront.jobs.models import Job
from storefront.jobs.queue import enqueue
from storefront.jobs.registry import every, handler

KEPT_FOR = timedelta(days=7)  # previews and skipped rows hold personal data


@handler("preview-import", "urgent")
def preview_upload(job: Job, upload: int) -> None:
    from storefront.importing import uploads

    waiting = Upload.objects.filter(pk=upload, dry_run=job).first()
    if waiting and waiting.stage in ("preview", "failed"):
        uploads.dry_run(waiting, job)


@handler("undo-import", "urgent")
def undo_upload(job: Job, upload: int) -> None:
    loaded = Upload.objects.filter(pk=upload).first()
    if loaded and loaded.target:
        if not loaded.undone:
            undo.undo(loaded.target, expected=loaded.loaded_as_id or 0)
        enqueue("rebuild", loaded.slug)


@handler("import", "urgent")
def load_upload(job: Job, upload: int) -> None:
    from storefront.importing import uploads

    waiting = Upload.objects.filter(pk=upload, job=job).first()
    if waiting is None:
        raise ValidationError("This upload was discarded, or started again.")
    if not waiting.reports:
        uploads.run(waiting, job)
    enqueue("rebuild", waiting.slug)
    uploads.delete_files(waiting)
    job.report(1, f"Loaded {waiting}")


@handler("forget-uploads")
def forget_uploads(job: Job) -> None:
    _expired().delete()
    undo.expired().delete()


@every(timedelta(hours=1))
def queue_forgetting() -> None:
    if _expired().exists() or undo.expired().exists():
        enqueue("forget-uploads")


def forget_personal_data(stores: QuerySet[Store], **signal: object) -> None:
    """After an erasure: any row of an upload may be theirs, so only the reports' counts stay."""
    for upload in Upload.objects.filter(target__in=stores):
        if upload.stage != "done":  # its files are still needed: it goes with the next old ones
            Upload.objects.filter(pk=upload.pk).update(created_at=timezone.now() - KEPT_FOR)
        elif upload.skipped_path:
            default_storage.delete(upload.skipped_path)
            for report in upload.reports:
                report["skipped"] = [skip | {"example": ""} for skip in report["skipped"]]
            Upload.objects.filter(pk=upload.pk).update(skipped_path="", reports=upload.reports)


@receiver(post_delete, sender=Upload)
def delete_files(instance: Upload, **signal: object) -> None:
    """Also when it goes with its store."""
    for path in filter(None, [instance.skipped_path, *(file["path"] for file in instance.files)]):
        default_storage.delete(path)


def _expired() -> QuerySet[Upload]:
    old = Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR)
    return old.exclude(job__state__in=[Job.State.WAITING, Job.State.RUNNING])
