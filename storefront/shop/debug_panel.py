"""A demo store's "Behind the scenes" panel: what a page's lists were made from, and how."""

from dataclasses import dataclass
from html import escape

from django.utils.safestring import SafeString

from storefront.serving.pipeline.request import Recommendations
from storefront.shop.fragments import fragment
from storefront.shop.visit import Visit


@dataclass(frozen=True)
class DebugPanel:
    visit: Visit
    lists: list[tuple[str, Recommendations]]  # each with its title

    def render(self, hidden_fields: str) -> SafeString:
        visit, shopper = self.visit, self.visit.shopper
        paths = visit.state.catalogue.category_paths
        blanks = {
            "action": visit.shop.urls["engine"],
            "hidden_fields": hidden_fields,
            "context": escape("; ".join(paths[number] for number in shopper.visit_context)),
            "viewed": str(len(set(shopper.viewed.tolist()))),
            "in_basket": str(len(shopper.basket)),
            "events": str(len(shopper.history)),
            "rated": str(len(shopper.history.ratings[0])),
            "rows": "".join([_row(*titled) for titled in self.lists]),
        }
        engines = tuple(visit.shop.engines)
        return fragment("debug_panel.html", blanks, engines=engines, chosen=visit.engine)


def _row(title: str, found: Recommendations) -> str:
    blanks = {
        "title": escape(title),
        "engines": ", ".join(dict.fromkeys(item.engine for item in found.items)),
        "milliseconds": f"{found.seconds * 1000:.1f}",
    }
    return fragment("debug_panel.html#row", blanks, prestored=found.prestored)
