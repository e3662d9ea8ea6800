"""How a source is doing, in plain words for its owner."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.contrib.humanize.templatetags.humanize import naturaltime
from django.utils import timezone
from django.utils.timesince import timesince

from storefront.catalogue.models import Store
from storefront.connectors.models import Source

LATE_AFTER = timedelta(minutes=30)
DELIVERY_LATE_AFTER = timedelta(minutes=1)
MENTIONED_FOR = timedelta(days=1)


@dataclass(frozen=True)
class Health:
    source: Source
    state: str  # a word or two
    level: str  # "good", "warn" or "bad"
    summary: str  # the last success, and the lag
    problems: list[str]


def health_of_sources(store: Store) -> list[Health]:
    return [health_of(source) for source in Source.objects.filter(store=store)]


def health_of(source: Source) -> Health:
    problems = _problems(source)
    if source.error:
        state, level = "Failing", "bad"
    elif problems:
        state, level = "Needs a look", "warn"
    elif source.url and not source.synced_at:
        state, level = "Reading", "warn"
    elif not source.url and not source.delivered_at:
        state, level = "Waiting", "warn"
    else:
        state, level = "Up to date", "good"
    return Health(source, state, level, " ".join(_summary(source)).strip(), problems)


def _summary(source: Source) -> list[str]:
    lines = []
    if source.synced_at:
        lines.append(f"Last read {_ago(source.synced_at)}.")
    if reading := source.readings.exclude(started_at=None).first():
        lines.append(f"It has read {len(reading.seen):,} {reading.kind} so far.")
    elif source.url and not source.synced_at:
        lines.append("It has not been read yet.")
    if source.delivered_at:
        lines.append(f"The last webhook came {_ago(source.delivered_at)}.")
    elif source.platform != Source.Platform.FEED:
        lines.append("No webhook has come yet.")
    return [*lines, source.facts.get("advice", "")]


def _problems(source: Source) -> list[str]:
    now, problems = timezone.now(), []
    if source.error:
        lag = f" It may be {timesince(source.synced_at)} behind." if source.synced_at else ""
        problems.append(f"{source.error} The store keeps what it has, and tries again.{lag}")
    reading_now = source.readings.exclude(started_at=None).exists()
    if source.sync_at and source.sync_at < now - LATE_AFTER and not reading_now:
        problems.append(f"A sync is {timesince(source.sync_at)} late. Is a worker running?")
    late = source.deliveries.filter(waits_for="", received_at__lt=now - DELIVERY_LATE_AFTER)
    if oldest := late.order_by("pk").values_list("received_at", flat=True).first():
        problems.append(f"Webhooks have waited for {timesince(oldest)}. Is a worker running?")
    if source.webhook_note and not source.error:
        problems.append(f"Without webhooks, changes take some minutes. {source.webhook_note}")
    if source.refused_at and source.refused_at > (source.delivered_at or now - MENTIONED_FOR):
        problems.append(
            f"A webhook with a wrong signature was refused {_ago(source.refused_at)}. "
            "If the shop's secret has changed, connect again."
        )
    if source.delivery_error_at and source.delivery_error_at > now - MENTIONED_FOR:
        problems.append(source.delivery_error)
    return problems + [reading.note for reading in source.readings.order_by("pk") if reading.note]


def _ago(moment: datetime) -> str:
    return "just now" if timezone.now() - moment < timedelta(seconds=5) else naturaltime(moment)
