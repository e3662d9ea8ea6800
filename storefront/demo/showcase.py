"""Makes the rules, promotions, plan, adverts, mail and experiment of `merchandising.toml`."""

import tomllib
from datetime import timedelta
from typing import Any

from django.db import models
from django.utils import timezone

from storefront.campaigns.days import start_of
from storefront.campaigns.models import (
    Campaign,
    Creative,
    Experiment,
    Mailing,
    PromotionList,
    Quota,
    RevenuePlan,
)
from storefront.catalogue.models import Category, Product, Store
from storefront.demo.script import fixture
from storefront.serving.models.rules import Rule, Segment, today

KINDS = Segment, Rule, PromotionList, RevenuePlan, Quota, Campaign, Creative, Mailing, Experiment
MODELS: dict[str, type[models.Model]] = {model.__name__: model for model in KINDS}
KNOWN_BY: dict[Any, str] = {Product: "external_id", Category: "path", Segment: "name"}


def write_showcase(store: Store) -> None:
    tables = tomllib.loads(fixture(store.slug, "merchandising.toml").read_text("utf-8"))
    for name, rows in tables.items():
        for row in rows:
            _create(store, MODELS[name](store=store), row)
    for plan in RevenuePlan.objects.filter(store=store):
        plan.active, plan.counted_until = True, start_of(store, plan.starts_on)
        plan.save(update_fields=["active", "counted_until"])


def _create(store: Store, made: models.Model, row: dict[str, Any]) -> None:
    """A key that names a model holds the row's children."""
    fields = {name: made._meta.get_field(name) for name in row if name not in MODELS}
    links = [name for name, field in fields.items() if field.many_to_many]
    for name in fields.keys() - links:
        setattr(made, name, _value(store, fields[name], row[name]))
    made.clean()
    made.save()
    for name in links:
        getattr(made, name).set(_value(store, fields[name], key) for key in row[name])
    for name in row.keys() & MODELS.keys():
        parent = next(f.name for f in MODELS[name]._meta.fields if f.related_model is type(made))
        for child in row[name]:
            _create(store, MODELS[name](**{parent: made}), child)


def _value(store: Store, field: Any, stated: Any) -> Any:
    if other := field.related_model:
        return other.objects.get(store=store, **{KNOWN_BY[other]: stated})
    if isinstance(field, models.DateField):
        now = timezone.now() if isinstance(field, models.DateTimeField) else today(store)
        return now + timedelta(days=stated)
    return field.to_python(stated)
