"""Writes SVG elements. Text and attribute values are escaped here and nowhere else."""

import re
from html import escape

Value = str | float

UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def plain(text: object) -> str:
    """One line that XML can hold."""
    return " ".join(UNPRINTABLE.sub(" ", str(text)).split())


def tag(name: str, *children: str, **attributes: Value) -> str:
    written = "".join(
        f' {key.replace("_", "-")}="{escape(value) if isinstance(value, str) else number(value)}"'
        for key, value in attributes.items()
    )
    return f"<{name}{written}>{''.join(children)}</{name}>" if children else f"<{name}{written}/>"


def number(value: float) -> str:
    return f"{round(value, 2):g}"


def text(words: str, **attributes: Value) -> str:
    return tag("text", escape(plain(words)), **attributes)


def group(*children: str, **attributes: Value) -> str:
    return tag("g", *children, **attributes)


def rect(x: float, y: float, width: float, height: float, fill: str, **more: Value) -> str:
    return tag("rect", x=x, y=y, width=width, height=height, fill=fill, **more)


def circle(x: float, y: float, radius: float, fill: str, **more: Value) -> str:
    return tag("circle", cx=x, cy=y, r=radius, fill=fill, **more)


def shape(outline: str, fill: str, **more: Value) -> str:
    return tag("path", d=outline, fill=fill, **more)


def line(course: str, colour: str, width: float, **more: Value) -> str:
    return shape(course, "none", stroke=colour, stroke_width=width, **more)


def window(x: float, y: float, width: float, height: float, art: str) -> str:
    """Fills a box with art drawn on a square of 100, and cuts off the rest."""
    fit = {"viewBox": "0 0 100 100", "preserveAspectRatio": "xMidYMid slice"}
    return tag("svg", art, x=x, y=y, width=width, height=height, **fit)
