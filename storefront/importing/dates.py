"""Dates as people and programs write them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from storefront.importing.cells import Ambiguous, Unreadable

DAY_FIRST, MONTH_FIRST = "day", "month"
YEAR_LAST = re.compile(r"([0-9]{1,2})([./-]) ?([0-9]{1,2})\2 ?([0-9]{4}|[0-9]{2})\b,?\s*(.*)")
YEAR_FIRST = re.compile(r"([0-9]{4})([./-])([0-9]{1,2})\2([0-9]{1,2})(?:[T,]|\b)\s*(.*)")
COUNT = re.compile(r"([0-9]+)(?:[.,][0-9]+)?")
GROUPED_COUNT = re.compile(r"[0-9]{1,3}(?:[., ][0-9]{3}){2,}")
CLOCK = re.compile(r"([0-9]{1,2})(:[0-9]{2}(?::[0-9]{2})?)(?: ?([AaPp])[Mm])?")
UNIX_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
TICKS_PER_SECOND = {9: 1, 10: 1, 12: 10**3, 13: 10**3, 16: 10**6, 19: 10**9}  # by digits
ZONE_HOURS = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9}
ZONE_HOURS |= {"EST": -5, "EDT": -4, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7}


def parse_time(text: str, first: str, zone: tzinfo) -> int:
    """Microseconds since 1970. `first` is only asked about a date that reads both ways."""
    try:
        moment = _moment(text[:100], first)
    except (ValueError, OverflowError, KeyError) as error:
        raise Unreadable("is not a date") from error
    if moment.year < 1900:
        raise Unreadable("is not a date")
    return microseconds(moment if moment.tzinfo else moment.replace(tzinfo=zone))


def microseconds(moment: datetime) -> int:
    return (moment - UNIX_EPOCH) // timedelta(microseconds=1)


def moment_at(count: int | None) -> datetime | None:
    return None if count is None else UNIX_EPOCH + timedelta(microseconds=count)


def shown_order(text: str) -> str | None:
    """Whether the day or the month comes first, if this date proves it."""
    date = YEAR_LAST.fullmatch(text)
    if not date or (int(date[1]) > 12) == (int(date[3]) > 12):
        return None
    return DAY_FIRST if int(date[1]) > 12 else MONTH_FIRST


def _moment(text: str, first: str) -> datetime:
    if GROUPED_COUNT.fullmatch(text):
        text = re.sub("[^0-9]", "", text)
    if count := COUNT.fullmatch(text):
        return _counted(count[1], float(text.replace(",", ".")))
    if date := YEAR_FIRST.fullmatch(text):
        return _on(int(date[1]), int(date[3]), int(date[4]), date[5])
    if date := YEAR_LAST.fullmatch(text):
        day, month, year = int(date[1]), int(date[3]), int(date[4])
        first = shown_order(text) or first
        if not first and day != month and 0 < day <= 12 and month:
            raise Ambiguous
        day, month = (month, day) if first == MONTH_FIRST else (day, month)
        century = 0 if len(date[4]) == 4 else 2000 if year < 69 else 1900
        return _on(century + year, month, day, date[5])
    if not re.search(r"[A-Za-z]{3}|^[0-9]{8}T", text):
        raise ValueError("Figures in an unknown order")
    return _worded(text)


def _counted(digits: str, count: float) -> datetime:
    """A compact date, a spreadsheet's day number, or Unix time."""
    if len(digits) in (8, 14) or (len(digits) == 12 and digits.startswith("20")):
        return datetime.fromisoformat(f"{digits[:8]}T{digits[8:] or '00'}")
    if len(digits) == 5:
        return SPREADSHEET_EPOCH + timedelta(seconds=round(count * 86_400))
    return UNIX_EPOCH + timedelta(seconds=count / TICKS_PER_SECOND[len(digits)])


def _on(year: int, month: int, day: int, time: str) -> datetime:
    date = f"{year:04}-{month:02}-{day:02}"
    if clock := CLOCK.fullmatch(time):
        half = (clock[3] or "").lower()
        hour = int(clock[1]) % 12 + 12 * (half == "p") if half else int(clock[1])
        time = f"{hour:02}{clock[2]}"
    time = re.sub(r"^([0-9]{2})\.([0-9]{2})(?:\.(?=[0-9]{2}))?", r"\1\2", time)  # 09.15.30
    try:
        return datetime.fromisoformat(f"{date}T{time or '00'}")
    except ValueError:
        datetime.fromisoformat(date)  # or dateutil would read month 13 as a day
        return _worded(f"{date} {time}")


def _worded(text: str) -> datetime:
    """A date without a year falls in the year 1, and is refused."""
    text = re.sub(r"(?:GMT|UTC)(?=[-+])| \(.*\)$", "", text)  # dateutil reverses GMT+1
    moment: datetime = parser.parse(text, default=datetime(1, 1, 1), tzinfos=_zone)
    return moment


def _zone(name: str | None, offset: int | None) -> tzinfo | None:
    if offset is not None:
        return timezone(timedelta(seconds=offset))
    return timezone(timedelta(hours=ZONE_HOURS[name])) if name else None
