"""Form fields that search one store's customers, products or categories as you type.

What is chosen is posted as ids, so a picker never lists a whole table. Without JavaScript, type
the ids (a category's is its path) with `|` between them, and untick one to drop it.
"""

from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.db.models import Case, Model, Q, QuerySet, When
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.safestring import SafeString

from storefront.catalogue.models import Category, Product, Store
from storefront.console.frame import store_view
from storefront.customers.models import Customer
from storefront.serving.runtime.state import StoreState

MAX_OFFERED = 12
MAX_CHOSEN = 500
MAX_WORDS = 8


@dataclass(frozen=True)
class Option:
    key: str
    label: str
    detail: str = ""


@dataclass(frozen=True)
class Kind:
    """What can be picked."""

    noun: str
    model: Any
    key: str
    searched: tuple[str, ...]  # the first is its name
    hint: str
    findable: tuple[Q, ...] = ()  # what a search asks of a row

    def option(self, row: Model) -> Option:
        details = (getattr(row, column) for column in self.searched)
        others = " · ".join(detail for detail in details if detail not in ("", str(row)))
        return Option(getattr(row, self.key), str(row), others)

    def search(self, store: Store, text: str) -> list[Option]:
        """Rows that hold every word: the one with that id first, then names that start so."""
        rows = self.model.objects.filter(*self.findable, store=store)
        for word in text.split()[:MAX_WORDS]:
            rows = rows.filter(reduce(or_, (Q((f"{c}__icontains", word)) for c in self.searched)))
        if text:
            exact, starts = Q((self.key, text)), Q((f"{self.searched[0]}__istartswith", text))
            nearness = Case(When(exact, then=0), When(starts, then=1), default=2)
            rows = rows.order_by(nearness, self.searched[0], self.key)
        else:
            rows = rows.order_by(self.key)
        return [self.option(row) for row in rows[:MAX_OFFERED]]


CUSTOMERS = Kind(
    "customer", Customer, "external_id", ("name", "external_id", "email"), "Name, id or email"
)
PRODUCTS = Kind(
    "product",
    Product,
    "external_id",
    ("name", "external_id"),
    "Name or id",
    (Q(archived=False, described=True),),
)
CATEGORIES = Kind("category", Category, "path", ("path",), "Category")
KINDS = {kind.noun: kind for kind in (CUSTOMERS, PRODUCTS, CATEGORIES)}


class PickerWidget(forms.Widget):
    """The chosen rows as ticked boxes, and a text box of the same name."""

    search_url = ""
    hint = ""
    many = False

    def use_required_attribute(self, initial: Any) -> bool:
        return False  # the text box is empty once something is chosen

    def value_omitted_from_data(self, data: Any, files: Any, name: str) -> bool:
        return False

    def value_from_datadict(self, data: Any, files: Any, name: str) -> list[str]:
        given = data.getlist(name) if hasattr(data, "getlist") else _listed(data.get(name))
        keys = [key.strip() for text in given for key in str(text).replace("\0", "").split("|")]
        keys = list(dict.fromkeys(filter(None, keys)))
        return keys if self.many else keys[-1:]

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        """`value` holds options, and as plain text whatever was typed and not found."""
        context = {
            "picker": self,
            "name": name,
            "attrs": {"id": f"id_{name}"} | self.build_attrs(self.attrs, attrs),
            "chosen": [each for each in value if isinstance(each, Option)],
            "typed": " | ".join(each for each in value if isinstance(each, str)),
        }
        return render_to_string("console/picker.html", context)


class Picker(forms.ModelChoiceField[Any]):
    """Cleans to a row or None, or to a list of rows. It finds nothing until it has a store."""

    kind: Kind
    many = False
    widget = PickerWidget

    def __init__(self, queryset: QuerySet[Any] | None = None, **options: Any) -> None:
        super().__init__(self.kind.model.objects.none(), **options)

    def limit_to(self, store: Store) -> None:
        self.queryset = self.kind.model.objects.filter(store=store)
        self.widget.search_url = reverse("console:pick", args=[store.slug, self.kind.noun])
        self.widget.hint, self.widget.many = self.kind.hint, self.many

    def prepare_value(self, value: Any) -> list[Option | str]:
        return [row if isinstance(row, str) else self.kind.option(row) for row in self._rows(value)]

    def to_python(self, value: Any) -> Any:
        if len(_listed(value)) > MAX_CHOSEN:
            raise ValidationError(f"Choose at most {MAX_CHOSEN}.")
        rows = self._rows(value)
        if unknown := [row for row in rows if isinstance(row, str)]:
            raise ValidationError(
                f"This store has no {self.kind.noun} “{unknown[0]}”. Choose one from the list."
            )
        return rows if self.many else next(iter(rows), None)

    def has_changed(self, initial: Any, data: Any) -> bool:
        return not self.disabled and set(self._rows(initial)) != set(self._rows(data))

    def _rows(self, value: Any) -> list[Any]:
        """Rows for rows, primary keys (numbers) and ids (text). An unknown id stays text."""
        given = _listed(value)
        found: dict[object, Model] = {}
        for column, kind in (("pk", int), (self.kind.key, str)):
            wanted = [each for each in given if isinstance(each, kind)][:MAX_CHOSEN]
            if wanted and self.queryset is not None:
                rows = self.queryset.filter(Q((f"{column}__in", wanted)))
                found |= {getattr(row, column): row for row in rows}
        return [found.get(each, each) for each in given if each in found or type(each) is not int]


class CustomerField(Picker):
    kind = CUSTOMERS


class ProductField(Picker):
    kind = PRODUCTS


class ProductsField(ProductField):
    many = True


class CategoryField(Picker):
    kind = CATEGORIES


class CategoriesField(CategoryField):
    many = True


class StoreForm(forms.BaseForm):
    """Goes before `Form` or `ModelForm` among a form's bases, and limits its pickers to a store."""

    def __init__(self, *args: Any, store: Store, **options: Any) -> None:
        super().__init__(*args, **options)
        self.store = store
        for field in self.fields.values():
            if isinstance(field, Picker):
                field.limit_to(store)


@store_view
def pick(request: HttpRequest, state: StoreState, kind: str) -> HttpResponse:
    """The options for what was typed, which comes under the name of the picker's own field."""
    if kind not in KINDS:
        raise Http404
    text = request.GET.get(request.GET.get("field", "q"), "").replace("\0", "").strip()[:200]
    options = KINDS[kind].search(state.store, text)
    return render(request, "console/picker.html#options", {"options": options, "noun": kind})


def _listed(value: Any) -> list[Any]:
    if value in (None, ""):
        return []
    return [value] if isinstance(value, str | int | Model) else list(value)
