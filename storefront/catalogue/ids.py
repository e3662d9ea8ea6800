"""Rules for the names and ids that come from outside."""

from collections.abc import Iterable
from zoneinfo import available_timezones

from django.core.exceptions import ValidationError

from recommender.ids import LONGEST_ID as LONGEST_ID
from recommender.ids import normal_id

SITE_PREFIXES = frozenset({"accounts", "admin", "api", "console", "go", "healthz", "static"})
NO_CUSTOMER = frozenset({"null", "undefined", "none", "nan"})  # a program's word for a guest


def clean_id(value: object) -> str:
    """An id in its normal spelling. Raises `ValidationError` if it cannot be one."""
    try:
        return normal_id(value)
    except ValueError as error:
        raise ValidationError(str(error)) from None


def literal_id(value: str) -> str:
    """Like `clean_id`, but for a catalogue in which `12.0` and `12` are two products."""
    id_ = clean_id(value)
    return f"{id_}.0" if value.strip() == f"{id_}.0" else id_


def without_point_zero(id_: str) -> str:
    return clean_id(id_) if id_.endswith(".0") else id_


def customer_key(customer_id: str) -> str:
    """An address is one id in any letter case."""
    return customer_id.lower() if "@" in customer_id else customer_id


def order_key(order_id: str) -> str:
    """`#1202` and `1202` are one order."""
    return order_id.removeprefix("#")


def order_spellings(order_ids: Iterable[str]) -> list[str]:
    return [mark + key for key in set(map(order_key, order_ids)) for mark in ("", "#")]


def validate_id(value: str) -> None:
    if (cleaned := clean_id(value)) != value:
        raise ValidationError(f"Write this id as {cleaned!r}.")


def validate_store_name(value: str) -> None:
    if value in SITE_PREFIXES:
        raise ValidationError(f"The site uses /{value}/ itself. Choose another store name.")


def validate_time_zone(value: str) -> None:
    if value not in available_timezones():
        raise ValidationError(f"{value!r} is not a time zone. Use a name such as Europe/London.")
