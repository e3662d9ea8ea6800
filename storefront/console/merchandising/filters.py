"""The filters box that the forms of placements and rules share."""

from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.utils.html import format_html

from storefront.console.merchandising.editing import RowForm
from storefront.serving.pipeline.filters import (
    PAGE,
    field_names,
    parse_filters,
    passing,
    saved_filters,
)
from storefront.serving.runtime.state import StoreState, store_state

MAX_FIELDS_NAMED = 25


class FilteredSheet(RowForm):
    """The form of a row with a field `filters`."""

    class Meta(RowForm.Meta):
        widgets = {"filters": forms.Textarea({"rows": 3, "spellcheck": "false"})}

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.state = store_state(self.store.slug)
        names = field_names(self.state)
        listed = ", ".join(names[:MAX_FIELDS_NAMED]) + " and more" * (len(names) > MAX_FIELDS_NAMED)
        self.fields["filters"].help_text = format_html(
            "One a line, such as <code>price&lt;=20</code> or <code>brand=Acme|Zed</code>. "
            "<code>price&lt;=@product</code> means no dearer than the page's product. "
            "This store's fields: {}.",
            listed,
        )

    def clean_filters(self) -> str:
        lines = [line.strip() for line in self.cleaned_data["filters"].splitlines()]
        try:
            parse_filters(self.state, lines)
        except ValidationError as error:
            raise ValidationError(error.messages) from None
        return "\n".join(filter(None, lines))


def leaves_nothing(state: StoreState, lines: str) -> bool:
    """Whether no product on offer passes these filters, whatever the page."""
    fixed = [each for each in saved_filters(lines) if PAGE not in each.values]
    return bool(fixed) and not (passing(state, fixed) & state.availability.offered).any()
