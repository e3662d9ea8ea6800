"""A demo store's `store.toml`: its name, and how its simulated shoppers behave."""

import tomllib
from pathlib import Path
from typing import Literal

from django.conf import settings
from django.core.exceptions import ValidationError
from pydantic import BaseModel

STORES = ("media", "computers")

Rater = Literal["even", "generous", "harsh", "contrary"]


class Part(BaseModel, extra="forbid"):
    pass


class Habits(Part):
    visits: float  # a shopper's mean number of unprompted visits
    buying: float  # the chance that a visit ends in an order
    adding: float  # the chance of adding something else to an order, and again after that
    matching: float = 0  # the chance that what is added is of the first product's kind
    ratings: float = 0  # a shopper's mean number of ratings of titles that they know already
    reviewing: float  # the chance that a purchase is rated
    wandering: float  # the share of attention that goes to famous products, whatever the taste


class Taste(Part):
    share: float
    likes: dict[str, float]  # category path: share of attention
    dislikes: list[str] = []
    traits: dict[str, list[str]] = {}  # the demographics that are typical of it


class Trends(Part):
    rising: list[str] = []
    fading: list[str] = []


class Persona(Part):
    name: str
    taste: str
    rater: Rater = "even"
    text: str


class PlacementSettings(Part):
    engine: str = "auto"
    length: int = 6
    threshold: float | None = None


class Script(Part):
    name: str
    tagline: str
    habits: Habits
    raters: dict[Rater, float]
    tastes: dict[str, Taste]
    personas: list[Persona]
    follows: dict[str, dict[str, float]] = {}  # bought from here: the chance of buying from there
    refill_days: dict[str, float] = {}
    seasons: dict[str, int] = {}  # category path: its best month
    trends: Trends = Trends()
    placements: dict[str, PlacementSettings] = {}


def fixture(slug: str, name: str) -> Path:
    if slug not in STORES:
        raise ValidationError(f"There is no demo store {slug!r}. Demo stores: {', '.join(STORES)}.")
    return Path(settings.ASSETS, "fixtures", slug, name)


def read_script(slug: str) -> Script:
    return Script.model_validate(tomllib.loads(fixture(slug, "store.toml").read_text("utf-8")))
