"""What a column can hold, and how one of its cells is read."""

import math
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email

from storefront.catalogue.ids import LONGEST_ID, literal_id, without_point_zero
from storefront.customers.models import Event
from storefront.importing.cells import NO_VALUE, Unreadable, cell_text, column_key
from storefront.importing.dates import parse_time, shown_order
from storefront.importing.numbers import parse_number, shown_mark

ROUNDED_BY_SPREADSHEET = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2}")
WITH_DECIMAL_COMMA = re.compile(r"^([0-9]+),0$")  # 17.0, once a German spreadsheet has saved it
MAX_MONEY, MAX_UNITS = 10**11, 2**31 - 1
YES = "true t yes y 1 on x active enabled published visible subscribed"
YES += " ja oui si sí wahr vrai verdadero"
NO = "false f no n 0 off inactive disabled draft archived hidden unsubscribed"
NO += " nein non falsch faux falso"
FLAGS = dict.fromkeys(YES.split(), True) | dict.fromkeys(NO.split(), False)
EVENT_WORDS = {
    Event.Kind.VIEW: "view viewed views click clicked pageview productview viewitem detail watch",
    Event.Kind.BASKET: "basket cart addtocart addtobasket addedtocart",
    Event.Kind.PURCHASE: "purchase purchased purchases buy bought order sale transaction",
    Event.Kind.RATING: "rating rate rated review",
    Event.Kind.DISLIKE: "dislike disliked",
}
EVENT_KINDS = {word: int(kind) for kind, words in EVENT_WORDS.items() for word in words.split()}


@dataclass(frozen=True)
class Doubt:
    """A question that one cell may leave open, and that its column or an option settles."""

    option: str
    evidence: Callable[[str], str | None]
    question: str
    usual: str = ""

    def answers(self, cells: Iterable[str]) -> set[str]:
        return set(filter(None, map(self.evidence, map(cell_text, cells))))


@dataclass(frozen=True)
class Kind:
    parse: Callable[..., Any]  # takes text that is not blank and, with a doubt, its answer
    dtype: Any = pl.Categorical
    blanks: frozenset[str] = frozenset()
    doubt: Doubt | None = None
    whole: bool = False
    dispensable: bool = False  # if it is unreadable, the row is kept without it


def text(longest: int) -> Kind:
    def parse(cell: str) -> str:
        if len(cell) > longest:
            raise Unreadable(f"is longer than {longest:,} characters")
        return cell

    return Kind(parse)


def time(zone: str, usual: str = "") -> Kind:
    """`usual` is the order of day and month in which a platform writes its dates."""
    local, doubt = ZoneInfo(zone), replace(DATE_ORDER, usual=usual)
    return Kind(lambda cell, first: parse_time(cell, first, local), pl.Int64, NO_VALUE, doubt)


def parse_id(cell: str) -> str:
    return without_point_zero(parse_literal_id(cell))


def parse_literal_id(cell: str) -> str:
    if ROUNDED_BY_SPREADSHEET.fullmatch(cell):
        raise Unreadable("was rounded by a spreadsheet: format the column as text")
    try:
        return literal_id(WITH_DECIMAL_COMMA.sub(r"\1", cell))
    except ValidationError as error:
        raise Unreadable(
            f"cannot be '.' or '..', hold '|' or a control character, or pass {LONGEST_ID} letters"
        ) from error


def _reference(cell: str) -> str:
    """An order's, visit's or event's id. It never stands in a list or a URL, so anything goes."""
    return parse_id(cell) if cell[0].isdigit() and "|" not in cell else text(LONGEST_ID).parse(cell)


def _amount(cell: str, mark: str) -> float:
    if abs(amount := round(parse_number(cell, mark), 3)) >= MAX_MONEY:
        raise Unreadable("is too large")
    return amount


def _money(cell: str, mark: str) -> float:
    if (amount := _amount(cell, mark)) < 0:
        raise Unreadable("is negative")
    return amount


def _units(cell: str, mark: str) -> int:
    """A part of a unit, such as 0.4 kg, counts as one."""
    if abs(number := parse_number(cell, mark)) > MAX_UNITS:
        raise Unreadable("is too large")
    return math.ceil(number) if number > 0 else math.floor(number)


def one_of(words: dict[str, Any], complaint: str) -> Callable[[str], Any]:
    def parse(cell: str) -> Any:
        if (word := column_key(cell.removesuffix(".0"))) not in words or cell[0] == "-":
            raise Unreadable(complaint)
        return words[word]

    return parse


def _valid(validator: Callable[[str], None], longest: int, complaint: str) -> Callable[[str], str]:
    def parse(cell: str) -> str:
        try:
            validator(text(longest).parse(cell))
        except ValidationError as error:
            raise Unreadable(complaint) from error
        return cell

    return parse


DECIMAL_MARK = Doubt(
    "decimal",
    shown_mark,
    "its mark may be a decimal mark or a thousands separator. "
    "Say which is the decimal mark: --decimal . or --decimal ,",
)
DATE_ORDER = Doubt(
    "first",
    shown_order,
    "the day or the month may come first. Say which: --day-first or --month-first",
)
parse_url = _valid(URLValidator(["http", "https"]), 2000, "is not a web address")

TEXT = Kind(str)
WORD = Kind(column_key)
ID = Kind(parse_id)
REFERENCE = Kind(_reference)
NUMBER = Kind(parse_number, pl.Float64, NO_VALUE, DECIMAL_MARK)
AMOUNT = Kind(_amount, pl.Float64, NO_VALUE, DECIMAL_MARK)
MONEY = Kind(_money, pl.Float64, NO_VALUE, DECIMAL_MARK)
UNITS = Kind(_units, pl.Int32, NO_VALUE, DECIMAL_MARK, whole=True)
FLAG = Kind(one_of(FLAGS, "is neither true nor false"), pl.Boolean, NO_VALUE)
EVENT = Kind(one_of(EVENT_KINDS, "is not view, basket, purchase, rating or dislike"), pl.Int8)
URL = Kind(lambda cell: parse_url(cell.replace(" ", "%20")), blanks=NO_VALUE, dispensable=True)
EMAIL = Kind(_valid(validate_email, 254, "is not an address"), blanks=NO_VALUE, dispensable=True)
