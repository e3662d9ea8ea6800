"""Templates that are rendered once, and afterwards only have their blanks filled.

A page has dozens of cards, and the template engine would spend longer on them than on the rest of
the request. So a fragment is cached by its fixed values, and what differs between requests is put
in by string formatting. A template may print a blank and test it with `if`, but not filter it.
"""

import secrets
from collections.abc import Hashable
from functools import lru_cache

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

MAX_CACHED = 8_192
MARK = secrets.token_hex(8)  # no product's text can pose as a blank


def fragment(template: str, blanks: dict[str, str], **fixed: Hashable) -> SafeString:
    """Renders `shop/{template}`. The blanks are markup: the caller escapes any text in them."""
    filled = tuple([name for name in blanks if blanks[name]])
    return SafeString(_format_string(template, filled, **fixed) % blanks)


@lru_cache(maxsize=MAX_CACHED)
def _format_string(template: str, blanks: tuple[str, ...], **fixed: Hashable) -> str:
    marks = {name: f"{MARK}({name})s" for name in blanks}
    markup = render_to_string(f"shop/{template}", fixed | marks)
    return markup.replace("%", "%%").replace(MARK, "%")
