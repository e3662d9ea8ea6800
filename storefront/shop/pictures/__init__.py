"""Generated product pictures."""

from html import escape
from typing import Any


def picture_svg(
    product_id: str, name: str, category_paths: list[str], attributes: dict[str, Any]
) -> str:
    letter = escape(next((c for c in name if c.isalnum()), "?"))
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 400 400">'
        '<rect x="85" y="28" width="230" height="344" rx="4" fill="#28527a"/>'
        f'<text x="200" y="240" font-size="120" text-anchor="middle" fill="#fff">{letter}</text>'
        "</svg>"
    )
