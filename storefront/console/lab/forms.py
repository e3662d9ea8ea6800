"""The lab's question, and a form for any engine's options."""

import inspect
from typing import Any, Literal, get_args, get_origin

import pydantic
from django import forms
from django.utils.html import format_html
from pydantic.fields import FieldInfo

from recommender.engines.base import Config
from storefront.console.pickers import CustomerField, ProductsField, StoreForm


class LabForm(StoreForm, forms.Form):
    customer = CustomerField(required=False)
    viewed = ProductsField(label="Viewed in this visit", required=False)
    basket = ProductsField(label="In the basket", required=False)


class OptionsForm(forms.Form):
    """A field for each option of a config. The config itself judges the values."""

    def __init__(self, data: Any, config: type[Config], chosen: dict[str, Any]) -> None:
        super().__init__(data, initial=config().model_dump(mode="json") | chosen, label_suffix="")
        self.config = config
        self.fields = {name: _field(option) for name, option in config.model_fields.items()}
        self.order_fields(list(inspect.get_annotations(config)))  # its own before the inherited

    def clean(self) -> dict[str, Any]:
        """Only what differs from the defaults, so that the rest follows later defaults."""
        try:
            options = self.config.model_validate(self.cleaned_data)
        except pydantic.ValidationError as error:
            for fault in error.errors():
                name = str(fault["loc"][0]) if fault["loc"] else None
                self.add_error(name, f"{fault['msg']}.")
            return self.cleaned_data
        return options.model_dump(mode="json", exclude_defaults=True)


def _field(option: FieldInfo) -> forms.Field:
    kind, default = option.annotation, option.get_default(call_default_factory=True)
    common: dict[str, Any] = {
        "label": option.title,
        "help_text": format_html("{} Default: {}.", option.description, _spoken(default)),
    }
    if get_origin(kind) is Literal:
        choices = {str(choice): choice for choice in get_args(kind)}
        labels = [(key, _spoken(choice)) for key, choice in choices.items()]
        return forms.TypedChoiceField(choices=labels, coerce=choices.get, **common)
    if kind is bool:
        return forms.BooleanField(required=False, **common)
    for bound in option.metadata:
        for name, limit in (("min_value", "ge"), ("max_value", "le")):
            if hasattr(bound, limit):
                common[name] = getattr(bound, limit)
    fields: dict[object, type[forms.Field]] = {int: forms.IntegerField, float: forms.FloatField}
    return fields[kind](**common)


def _spoken(value: object) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    return f"{value:g}" if isinstance(value, float) else str(value)
