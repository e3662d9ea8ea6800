"""Numbers as people write them: `1.249,00 €`, `$1,249.00`, `(3)`, `1.2E+3`."""

import math
import re
import unicodedata

from storefront.importing.cells import Ambiguous, Unreadable

SIGN = r"(?:[A-Z]{0,2}[$£€¥₹₩₪₺₽₴₫฿₦₱]|[A-Z]{3}|[Kk]r\.?|Fr\.?|Rs\.?|zł|Kč|Ft|lei|R|円|元)"
COUNTED = r"(?i:pcs?\.?|ea\.?|units?|x)"
WRITTEN = re.compile(
    rf"(?P<before>[-+(]?) ?{SIGN}? ?(?P<within>-?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9])?)(?P<exponent>[eE][-+]?[0-9]{1,3})?(?:[.,]-?)?"
    rf" ?(?:{SIGN}|{COUNTED})?(?P<after>[-)]?)"
)
EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
GROUPED = re.compile(r"[0-9]*|[1-9][0-9]{0,2}(?:[.,' ][0-9]{2,3})*[.,' ][0-9]{3}")
LOOKALIKES = str.maketrans("−–’", "--'")


def parse_number(text: str, decimal_mark: str = "") -> float:
    """`decimal_mark` is only asked about a number such as 1.234, which reads both ways."""
    written = _written(text)
    if not written or (written["before"] == "(") != (written["after"] == ")"):
        raise Unreadable("is not a number")
    mark = _own_mark(written)
    if mark is None and not decimal_mark:
        raise Ambiguous
    whole, _, fraction = written["digits"].partition(mark or decimal_mark or ".")
    if not GROUPED.fullmatch(whole) or not (fraction.isdigit() or (whole and not fraction)):
        raise Unreadable("is not a number")
    number = float(f"{re.sub('[^0-9]', '', whole)}.{fraction}{written['exponent'] or ''}")
    if not math.isfinite(number):
        raise Unreadable("is too large")
    negative = written["before"] == "-" or written["within"] or written["after"]
    return -number if negative and number else number


def shown_mark(text: str) -> str | None:
    """The decimal mark that this number proves, if it proves one."""
    written = _written(text)
    return (_own_mark(written) or None) if written else None


def _written(text: str) -> re.Match[str] | None:
    return WRITTEN.fullmatch(unicodedata.normalize("NFKC", text[:100]).translate(LOOKALIKES))


def _own_mark(written: re.Match[str]) -> str | None:
    """Blank if the number has no mark, and None if its mark may be a thousands separator."""
    marks = re.sub("[^.,]", "", written["digits"])
    if not marks:
        return ""
    if marks.count(marks[-1]) > 1:
        return "," if marks[-1] == "." else "."
    return (
        None if EITHER_WAY.fullmatch(written["digits"]) and not written["exponent"] else marks[-1]
    )


def spelled(number: float, places: int = 0) -> str:
    """A number that never reads both ways: a third decimal is followed by a zero."""
    text = f"{number:.{places}f}"
    text = text if float(text) == number else repr(number)
    return f"{text}0" if EITHER_WAY.fullmatch(text.lstrip("-")) else text
