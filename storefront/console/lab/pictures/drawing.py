"""A figure as inline SVG. Colours come from the classes of `lab.css`, and all text is escaped."""

from dataclasses import dataclass, field

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

LETTER = 6.7  # a generous mean width, since the server cannot measure text
ROW = 24


@dataclass
class Drawing:
    title: str
    caption: str
    width: float
    height: float
    notes: list[str] = field(default_factory=list)  # listed under the picture
    shapes: list[SafeString] = field(default_factory=list)

    def svg(self) -> SafeString:
        return format_html(
            '<svg viewBox="0 0 {0} {1}" width="{0}" height="{1}" role="group" aria-label="{2}">'
            "{3}</svg>",
            round(self.width),
            round(self.height),
            self.title,
            format_html_join("", "{}", ((shape,) for shape in self.shapes)),
        )

    def text(self, x: float, y: float, text: str, look: str = "", room: float = 1e4) -> None:
        """Centred on `y`. What does not fit in `room` is cut, and shown whole on hover."""
        most, content = int(room / LETTER), text
        if len(text) > most:
            content = format_html("{}…<title>{}</title>", text[: most - 1].rstrip(), text)
        self._add("text", look, content, x=x, y=y + 4)

    def box(self, x: float, y: float, width: float, height: float, look: str = "node") -> None:
        self._add("rect", look, x=x, y=y, width=width, height=height, rx=min(7, height / 4))

    def card(self, x: float, y: float, width: float, lines: list[str], look: str = "node") -> None:
        """A box centred on (x, y), whose first line is its heading."""
        height = 14 + 17 * len(lines)
        self.box(x - width / 2, y - height / 2, width, height, look)
        for at, line in enumerate(lines):
            style = "middle faint" if at else "middle strong"
            self.text(x, y + 17 * (at - (len(lines) - 1) / 2), line, style, width - 10)

    def bar(self, x: float, y: float, width: float, share: float, look: str = "fill") -> None:
        self.box(x, y - 5, width, 10, "track")
        self.box(x, y - 5, width * min(1, max(0, share)), 10, look)

    def dot(self, x: float, y: float, radius: float, look: str = "fill") -> None:
        self._add("circle", look, cx=x, cy=y, r=radius)

    def line(self, x1: float, y1: float, x2: float, y2: float, look: str = "link") -> None:
        self._add("line", look, x1=x1, y1=y1, x2=x2, y2=y2)

    def arrow(self, x1: float, x2: float, y: float) -> None:
        """Rightward."""
        self._add("path", "link taken", d=f"M{x1} {y}H{x2}m-7 -5l7 5l-7 5")

    def curve(
        self, x1: float, y1: float, x2: float, y2: float, look: str = "link", weight: float = 1.5
    ) -> None:
        middle = (x1 + x2) / 2
        path = f"M{x1} {y1}C{middle} {y1} {middle} {y2} {x2} {y2}"
        self._add("path", look, d=path, stroke_width=weight)

    def _add(self, tag: str, look: str, content: str = "", **values: float | str) -> None:
        pairs = (
            (name.replace("_", "-"), value if isinstance(value, str) else f"{value:.1f}")
            for name, value in values.items()
        )
        attributes = format_html_join(" ", '{}="{}"', pairs)
        self.shapes.append(
            format_html('<{0} class="{1}" {2}>{3}</{0}>', tag, look, attributes, content)
        )


def percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.095 else f"{100 * share:.2g}%"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
