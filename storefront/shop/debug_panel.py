"""The "behind the scenes" panel of a demo store: what a page's lists were made from, and how."""

from dataclasses import dataclass
from html import escape

from django.utils.safestring import SafeString, mark_safe

from storefront.serving.pipeline.request import Recommendations
from storefront.shop.visit import Visit


@dataclass(frozen=True)
class DebugPanel:
    visit: Visit
    lists: list[tuple[str, Recommendations]]  # each with its title

    def engine_options(self) -> SafeString:
        options = ['<option value="">The store’s own choice</option>']
        for name in self.visit.shop.engines:
            options.append(f"<option{' selected' * (name == self.visit.engine)}>{name}</option>")
        return mark_safe("".join(options))

    def facts(self) -> SafeString:
        shopper, paths = self.visit.shopper, self.visit.state.catalogue.category_paths
        context = [paths[number] for number in shopper.visit_context]
        viewed, rated = len(set(shopper.viewed.tolist())), len(shopper.history.ratings[0])
        return definitions(
            [
                ("Context", "; ".join(context) or "None yet"),
                ("This visit", f"{viewed} viewed, {len(shopper.basket)} in the basket"),
                ("History", f"{len(shopper.history)} events, {rated} rated"),
            ]
        )

    def rows(self) -> SafeString:
        return mark_safe("".join([_row(*titled) for titled in self.lists]))


def definitions(pairs: list[tuple[str, str]]) -> SafeString:
    rows = [f"<dt>{escape(term)}</dt><dd>{escape(text)}</dd>" for term, text in pairs]
    return mark_safe("".join(rows))


def _row(title: str, answer: Recommendations) -> str:
    engines = ", ".join(dict.fromkeys(item.engine for item in answer.items))
    made = "pre&#8209;stored" if answer.prestored else "live"
    return (
        f'<tr><th scope="row">{escape(title)}</th><td>{engines}</td>'
        f"<td>{made}</td><td>{answer.seconds * 1000:.1f}</td></tr>"
    )
