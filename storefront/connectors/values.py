"""A platform's JSON values, checked and cut to what the store can hold."""

import html
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from django.core.exceptions import ValidationError

from storefront.catalogue.ids import clean_id
from storefront.importing import kinds
from storefront.importing.cells import Unreadable, tidy
from storefront.importing.records import CustomerRecord

VISIT_FIELD = "_ira_visit"  # the plugin and the Liquid section put it on the order


def text(value: Any, longest: int = 200) -> str:
    return tidy(str(value or ""))[:longest]


def unescaped(value: Any, longest: int = 200) -> str:
    return text(html.unescape(value or ""), longest)


def platform_id(value: Any) -> str:
    """A number, or the end of `gid://shopify/Product/7`. Blank for none, and for 0."""
    return clean_id(str(value).rpartition("/")[2]) if value else ""


def money(value: Any) -> float | None:
    if value in (None, ""):
        return None
    amount = round(float(value), 3)
    return amount if 0 <= amount < kinds.MAX_MONEY else None


def units(value: Any) -> int:
    return int(kinds.UNITS.parse(f"{float(value or 0):.3f}", "."))


def moment(value: Any) -> datetime | None:
    """A time without an offset is in UTC."""
    time = datetime.fromisoformat(value) if value else None
    return time and (time if time.tzinfo else time.replace(tzinfo=UTC))


def url(value: Any) -> str:
    return _or_blank(kinds.URL, value)


def email(value: Any) -> str:
    return _or_blank(kinds.EMAIL, value).lower()


def person(address: Any, account: Any) -> CustomerRecord | None:
    """A customer's id is their address. An account without one is named after its number."""
    address, account = email(address), platform_id(account)
    with suppress(ValidationError):
        return {"customer_id": clean_id(address), "platform_id": account, "email": address}
    return {"customer_id": f"account-{account}", "platform_id": account} if account else None


def full_name(*parts: Any) -> str:
    return text(" ".join(filter(None, parts)))


def visit(pairs: Iterable[dict[str, Any]] | None, name: str) -> str:
    """A shopper can write anything there, so only an id of the script's own kind counts."""
    found = [text(pair["value"], 64) for pair in pairs or () if pair[name] == VISIT_FIELD]
    return next((id_ for id_ in found if id_.startswith("web-")), "")


def _or_blank(kind: kinds.Kind, value: Any) -> str:
    try:
        return str(kind.parse(tidy(value))) if value else ""
    except Unreadable:
        return ""
