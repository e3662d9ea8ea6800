"""The native file's columns for a product's standing, other ids and variants.

Their names start with `ira_`, so that none takes the place of a shop's own attribute.
"""

import json
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from storefront.catalogue.ids import LONGEST_ID
from storefront.importing.cells import Unreadable

STATUSES = {word: word for word in ("archived", "undescribed", "archivedundescribed")}
Code = Annotated[str, Field(max_length=LONGEST_ID, pattern=r"^[^|\x00-\x1f\x7f-\x9f]*$")]
Text = Annotated[str, Field(max_length=1000, pattern=r"^[^\x00]*$")]
Amount = Annotated[float, Field(ge=0, le=10**10)]


class VariantFields(BaseModel):
    """A variant, as the native file and the API write it."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)

    id: Code = Field("", serialization_alias="external_id", description="Its id on the platform.")
    sku: Code = ""
    options: dict[Text, Text] = Field({}, max_length=20)
    price: Amount | None = Field(None, description="Outside a sale.")
    sale_price: Amount | None = None
    sale_starts: AwareDatetime | None = None
    sale_ends: AwareDatetime | None = Field(None, description="The first moment after the sale.")
    cost: Amount | None = None
    stock: Annotated[int, Field(ge=-(2**31) + 1, lt=2**31)] | None = None
    counted: bool = Field(True, description="False if it sells without stock.")
    active: bool = True

    @classmethod
    def of(cls, variant: Any) -> "VariantFields":
        stored = {name: getattr(variant, name) for name in cls.model_fields}
        return cls.model_validate(stored | {"id": variant.external_id})


class OtherIds(BaseModel):
    model_config = ConfigDict(extra="forbid")

    platform_id: Code = ""
    former_ids: list[Code] = []


VARIANTS = TypeAdapter(list[VariantFields])


def parse_variants(cell: str) -> list[dict[str, Any]]:
    return [each.model_dump(by_alias=True) for each in VARIANTS.validate_json(cell or "[]")]


def parse_ids(cell: str) -> dict[str, Any]:
    return OtherIds.model_validate_json(cell or "{}").model_dump(exclude_defaults=True)


def checked(parse: Callable[[str], object]) -> Callable[[str], str]:
    def check(cell: str) -> str:
        try:
            parse(cell)
        except ValidationError as error:
            raise Unreadable("is not as `ira export` writes it") from error
        return cell

    return check


def read(cells: dict[str, Any]) -> dict[str, Any]:
    """A record's fields for a row's cells."""
    fields = parse_ids(cells["ira_ids"]) if cells.get("ira_ids") else {}
    if status := cells.get("ira_status"):
        fields |= {"archived": "archived" in status, "described": "undescribed" not in status}
    if "ira_variants" in cells:
        fields |= {"variants": parse_variants(cells["ira_variants"]), "all_variants": True}
    return fields


def spelled_json(value: object) -> str:
    return json.dumps(value, sort_keys=True) if value else ""
