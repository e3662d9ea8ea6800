"""The console's side bar."""

from dataclasses import dataclass

# Files change the catalogue and hold personal data, which the console alone does not grant.
DATA_PERMISSIONS = "catalogue.change_product", "customers.change_customer"
KEY_PERMISSIONS = "api.add_apikey", "api.change_apikey"  # a key opens both


@dataclass(frozen=True)
class Link:
    """An entry of the side bar. Its URL takes the store's name."""

    title: str
    url_name: str
    permissions: tuple[str, ...] = ()  # beyond the use of the console


SECTIONS = {
    "": [Link("Overview", "console:store")],
    "Results": [
        Link("Clicks and sales", "console:dashboard"),
        Link("Experiments", "console:experiments"),
        Link("Accuracy", "console:accuracy"),
    ],
    "What shoppers see": [
        Link("Placements", "console:placements"),
        Link("Rules", "console:rules"),
        Link("Search", "console:search"),
    ],
    "Campaigns": [
        Link("Promotion lists", "console:promotions"),
        Link("Revenue plans", "console:plans"),
        Link("Adverts", "console:adverts"),
        Link("Target mail", "console:mailings"),
        Link("Outbox", "console:outbox"),
    ],
    "Look up": [
        Link("Who will buy what", "console:figure3"),
        Link("Who will like what", "console:figure2"),
    ],
    "Set up": [
        Link("Sources", "console:sources", DATA_PERMISSIONS),
        Link("Import and export", "console:data", DATA_PERMISSIONS),
        Link("Connect your site", "console:connect", KEY_PERMISSIONS),
        Link("Jobs", "console:jobs"),
    ],
    "Advanced": [Link("Engine lab", "console:lab"), Link("Engine options", "console:engines")],
}
