"""Days, in a store's own time zone."""

from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from storefront.catalogue.models import Store

DAY = timedelta(days=1)


def day_of(store: Store, moment: datetime) -> date:
    return moment.astimezone(ZoneInfo(store.time_zone)).date()


def start_of(store: Store, day: date) -> datetime:
    return datetime.combine(day, time(), ZoneInfo(store.time_zone))


def end_of(store: Store, day: date) -> datetime:
    return start_of(store, min(day, date(9000, 1, 1)) + DAY)


def days_from(first: date, last: date) -> list[date]:
    return [first + DAY * number for number in range((last - first).days + 1)]
