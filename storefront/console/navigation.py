"""The console's side bar."""

from dataclasses import dataclass

# Files change the catalogue and hold personal data, which the console alone does not grant.
DATA_PERMISSIONS = "catalogue.change_product", "customers.change_customer"


@dataclass(frozen=True)
class Link:
    """An entry of the side bar. Its URL takes the store's name."""

    title: str
    url_name: str
    permissions: tuple[str, ...] = ()  # beyond the use of the console


SECTIONS = {
    "Ask": [
        Link("Rating based query", "console:figure2"),
        Link("Product based query", "console:figure3"),
    ],
    "Engines": [Link("Engine lab", "console:lab"), Link("Engine options", "console:engines")],
    "Merchandise": [
        Link("Dashboard", "console:dashboard"),
        Link("Placements", "console:placements"),
        Link("Rules", "console:rules"),
        Link("Promotion lists", "console:promotions"),
        Link("Revenue plans", "console:plans"),
        Link("Adverts", "console:adverts"),
        Link("Target mail", "console:mailings"),
        Link("Outbox", "console:outbox"),
        Link("Experiments", "console:experiments"),
    ],
    "Measure": [Link("Accuracy", "console:accuracy")],
    "Data": [Link("Import and export", "console:data", DATA_PERMISSIONS)],
    "Run": [Link("Jobs", "console:jobs")],
}
