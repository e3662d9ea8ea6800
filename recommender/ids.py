"""The one spelling of an id that comes from outside."""

import re
import unicodedata

LONGEST_ID = 255
FORBIDDEN_IN_ID = re.compile(r"[|\x00-\x1f\x7f-\x9f]")
PLAIN_ID = re.compile(rf"[\w-]{{1,{LONGEST_ID}}}", re.ASCII)
ODD_SPACES = str.maketrans({"\ufeff": None, "\xa0": " ", "\u202f": " "})
WHOLE_NUMBER_AS_DECIMAL = re.compile(r"([0-9]+)\.0")


def normal_id(value: object) -> str:
    """An id as text. A spreadsheet's `17850.0` is `17850`."""
    if isinstance(value, str) and PLAIN_ID.fullmatch(value):
        return value
    text = str(value).strip()
    if not text.isascii():  # one spelling for ids that look the same
        text = unicodedata.normalize("NFC", text.translate(ODD_SPACES)).strip()
    if whole := WHOLE_NUMBER_AS_DECIMAL.fullmatch(text):
        text = whole[1]
    if text in ("", ".", "..") or FORBIDDEN_IN_ID.search(text):
        raise ValueError(
            f"{text[:40]!r} cannot be an id: an id is not blank, '.' or '..', "
            "and holds no '|' or control character."
        )
    if len(text) > LONGEST_ID:
        raise ValueError(f"An id has at most {LONGEST_ID} characters.")
    return text
