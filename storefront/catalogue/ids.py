"""Rules for the names and ids that come from outside."""

from zoneinfo import available_timezones

from django.core.exceptions import ValidationError

from recommender.ids import LONGEST_ID as LONGEST_ID
from recommender.ids import normal_id

SITE_PREFIXES = frozenset({"accounts", "admin", "api", "console", "go", "healthz", "static"})


def clean_id(value: object) -> str:
    """An id in its normal spelling. Raises `ValidationError` if it cannot be one."""
    try:
        return normal_id(value)
    except ValueError as error:
        raise ValidationError(str(error)) from None


def validate_id(value: str) -> None:
    if (cleaned := clean_id(value)) != value:
        raise ValidationError(f"Write this id as {cleaned!r}.")


def validate_store_name(value: str) -> None:
    if value in SITE_PREFIXES:
        raise ValidationError(f"The site uses /{value}/ itself. Choose another store name.")


def validate_time_zone(value: str) -> None:
    if value not in available_timezones():
        raise ValidationError(f"{value!r} is not a time zone. Use a name such as Europe/London.")
