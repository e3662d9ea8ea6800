from dataclasses import asdict
from typing import Any

from django import forms
from django.core.exceptions import ValidationError
from django.core.files.uploadedfile import UploadedFile
from django.utils.text import capfirst, slugify

from storefront.catalogue.models import Store
from storefront.importing import limits
from storefront.importing.dates import DAY_FIRST, MONTH_FIRST
from storefront.importing.files import TOP_ROWS
from storefront.importing.formats import FORMATS
from storefront.importing.models import Upload
from storefront.importing.options import Options
from storefront.importing.stores import store_to_fill
from storefront.importing.tables import Placing
from storefront.importing.uploads import choose_format, place_table

FROM_THE_FILE = "", "Tell from the file"
FIELD_TITLES = {"sku": "SKU", "image_url": "Image URL", "value": "Rating", "timestamp": "Date"}
FIELD_TITLES |= {"url": "URL"}
SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar"}
PLATFORMS = "shopify", "woocommerce", "movielens", "google", "square", "etsy"


class FilesInput(forms.FileInput):
    allow_multiple_selected = True


class FilesField(forms.FileField):
    widget = FilesInput

    def clean(self, data: Any, initial: Any = None) -> list["UploadedFile[Any]"]:
        if len(data) > limits.MAX_FILES:
            raise ValidationError(f"Upload at most {limits.MAX_FILES} files at a time.")
        return [forms.FileField.clean(self, file) for file in data or [None]]


class UploadForm(forms.Form):
    tables = FilesField(
        label="Files",
        help_text="CSV, Excel or an XML feed, also packed as .gz or .zip, "
        f"of up to {limits.LARGEST_FILE // limits.MEGABYTE} MB each. Choose several at once.",
    )

    def __init__(self, data: Any = None, files: Any = None) -> None:
        super().__init__(data, files, label_suffix="")

    def options(self) -> Options:
        return Options()


class NewStoreForm(UploadForm):
    field_order = ["name", "currency", "time_zone", "tables"]

    name = forms.CharField(max_length=100, help_text="Its address is made from this.")
    currency = forms.CharField(
        max_length=3,
        required=False,
        help_text="A code such as EUR. If blank, that of a Shopify export, else USD.",
    )
    time_zone = forms.CharField(
        initial="UTC", help_text="For times that name no zone, such as Europe/London."
    )

    @property
    def slug(self) -> str:
        return slugify(self.cleaned_data["name"])[:50].strip("-") or "store"

    def options(self) -> Options:
        return Options(**{key: self.cleaned_data[key] for key in ("name", "currency", "time_zone")})

    def clean(self) -> None:
        if not self.errors and store_to_fill(self.slug, self.options()).pk:
            taken = Store.objects.get(slug=self.slug)
            raise ValidationError({"name": f"/{self.slug}/ is the address of {taken} already."})


class MappingForm(forms.Form):
    """One file's format, and the column for each of its fields."""

    format = forms.ChoiceField(
        label="This file holds",
        choices=[("", "Choose…"), *((name, each.title) for name, each in FORMATS.items())],
        error_messages={"required": "Choose what this file holds."},
    )
    separator = forms.ChoiceField(required=False, choices=[FROM_THE_FILE, *SEPARATORS.items()])
    sheet = forms.ChoiceField(required=False)
    header_row = forms.IntegerField(required=False, min_value=1, max_value=TOP_ROWS)
    as_mapped = forms.BooleanField(
        label="Load it as mapped, even if a column seems to go unused", required=False
    )

    def __init__(self, data: Any, file: dict[str, Any], number: int) -> None:
        initial = {"format": file["format"], "as_mapped": file.get("as_mapped")}
        initial |= file.get("placing", {}) | file["columns"]
        super().__init__(data, initial=initial, prefix=f"file{number}", label_suffix="")
        self.file, format = file, FORMATS.get(file["format"])
        self.mapped = list(format.fields) if format else []
        sheets = file.get("sheets", [])
        del self.fields["separator" if sheets else "sheet"]
        if sheets:
            self.fields["sheet"].choices = [FROM_THE_FILE, *((s, s) for s in sheets)]  # type: ignore[attr-defined]
        columns = [("", "None"), *((name, name) for name in file["header"] if name)]
        for field in self.mapped:
            self.fields[field] = forms.ChoiceField(
                label=FIELD_TITLES.get(field, capfirst(field.replace("_", " "))),
                choices=columns,
                required=bool(format and field in format.required),
                error_messages={"required": "Choose its column."},
            )

    @property
    def is_guessed(self) -> bool:
        """A platform's own export needs no looking over."""
        return not self.file["format"].startswith(PLATFORMS)

    def columns(self) -> list[forms.BoundField]:
        """Without the columns that only this site's own exports have."""
        return [self[field] for field in self.mapped if not field.startswith("ira_")]

    def placing(self) -> list[forms.BoundField]:
        return [self[name] for name in asdict(Placing()) if name in self.fields]

    def keep(self, store: Store | None) -> bool:
        """Notes the choices on the file, and tells whether its table and format are the same."""
        self.is_valid()
        given: dict[str, Any] = {f.name: self.cleaned_data.get(f.name) for f in self.placing()}
        placing = Placing(**given)
        if not any(f.errors for f in self.placing()) and placing != Placing(
            **self.file.get("placing", {})
        ):
            place_table(self.file, store, placing)
            return False
        self.file["as_mapped"] = self.cleaned_data["as_mapped"]
        if (chosen := self.cleaned_data.get("format", "")) != self.file["format"]:
            choose_format(self.file, chosen)
            return False
        self.file["columns"] |= {f.name: self.cleaned_data.get(f.name, "") for f in self.columns()}
        return True


class ReadingForm(forms.Form):
    """What a file may leave open."""

    first = forms.ChoiceField(
        label="Dates such as 03/04",
        required=False,
        choices=[FROM_THE_FILE, (DAY_FIRST, "Day first"), (MONTH_FIRST, "Month first")],
    )
    decimal = forms.ChoiceField(
        label="Decimal mark",
        required=False,
        choices=[FROM_THE_FILE, (".", "Point: 1,249.00"), (",", "Comma: 1.249,00")],
    )
    complete = forms.NullBooleanField(
        label="Products that a catalogue lacks",
        widget=forms.Select(
            choices=[
                FROM_THE_FILE,
                (True, "Archive: it is the whole"),
                (False, "Keep: it is a part"),
            ]
        ),
    )
    lowest = forms.FloatField(label="Lowest rating", required=False)
    highest = forms.FloatField(label="Highest rating", required=False)

    def __init__(self, data: Any, upload: Upload) -> None:
        self.upload = upload
        scale = dict(zip(("lowest", "highest"), upload.options.get("scale") or (), strict=False))
        super().__init__(data, initial=upload.options | scale, label_suffix="")

    def clean(self) -> None:
        low, high = self.cleaned_data.get("lowest"), self.cleaned_data.get("highest")
        if (low, high) != (None, None) and (low is None or high is None or low >= high):
            raise ValidationError({"highest": "Give both ends of the scale, the lower first."})

    def keep(self) -> None:
        if self.is_valid():
            given = self.cleaned_data
            scale = None if given["lowest"] is None else (given["lowest"], given["highest"])
            chosen = {"first": given["first"], "decimal": given["decimal"], "scale": scale}
            chosen |= {"complete": given["complete"]}
            self.upload.options = asdict(Options(**self.upload.options | chosen))
