"""Products and customers as callers send them, in the shape that the importer's writers take."""

from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from pydantic import AfterValidator, BaseModel, Field, PlainSerializer

from storefront.api.errors import Fault, RefusedError
from storefront.api.fields import LARGEST_INTEGER, Id, Money, Sent, text
from storefront.importing.cells import attribute_name, attribute_text
from storefront.importing.paths import parse_paths

MAX_LINKS = 100
MAX_ALIASES = 2_500


def _valid(validate: Any) -> AfterValidator:
    def check(value: str) -> str:
        try:
            if value:
                validate(value)
        except ValidationError as error:
            raise ValueError(error.messages[0]) from None
        return value

    return AfterValidator(check)


def _as_cells(traits: dict[str, Any]) -> dict[str, Any]:
    """As a file's columns would give them, so that both ways in agree."""
    cells = {attribute_name(name): attribute_text(value) for name, value in traits.items()}
    if "" in cells or len(cells) < len(traits):
        raise ValueError("Each value needs a name of its own.")
    return cells


Traits = Annotated[
    dict[Annotated[str, text(200)], Annotated[str, text(10_000)] | bool | int | float | None],
    Field(max_length=MAX_LINKS, description="Merged with what is stored. Null removes a name."),
    AfterValidator(_as_cells),
]
Amount = Annotated[Money, PlainSerializer(float)]
Paths = Annotated[list[Annotated[str, text(1000)]], AfterValidator(parse_paths)]


class ProductChanges(Sent):
    """A field that is left out keeps its value. A new product's name is its id unless given."""

    name: Annotated[str, text(500)] = Field(default_factory=str, min_length=1)
    description: Annotated[str, text(100_000)] = ""
    categories: Paths = Field([], max_length=MAX_LINKS, examples=[["Books > Crime"]])
    price: Amount | None = None
    cost: Amount | None = None
    stock: Annotated[int, Field(ge=-LARGEST_INTEGER, le=LARGEST_INTEGER)] | None = None
    active: bool = True
    image_url: Annotated[str, text(2000), _valid(URLValidator(["http", "https"]))] = ""
    aliases: list[Id] = Field([], max_length=MAX_ALIASES, description="Such as variants' SKUs.")
    attributes: Traits = {}


class NativeProduct(ProductChanges):
    product_id: Id


class CustomerChanges(Sent):
    """A field that is left out keeps its value."""

    name: Annotated[str, text(200)] = ""
    email: Annotated[str, text(254), _valid(validate_email)] = ""
    mail_consent: bool = Field(False, description="True never undoes an unsubscribe.")
    personalised: bool = Field(True, description="True never undoes an opt-out.")
    demographics: Traits = {}


class NativeCustomer(CustomerChanges):
    customer_id: Id


class Written(BaseModel):
    created: int = 0
    updated: int = 0
    unchanged: int = 0


class Deleted(BaseModel):
    deleted: int


def by_id(sent: list[Any], key: str) -> dict[str, dict[str, Any]]:
    """What each one states. An id that comes twice is refused: one of the two would be lost."""
    records: dict[str, dict[str, Any]] = {}
    for index, each in enumerate(sent):
        record = each.model_dump(exclude_unset=True)
        if (id_ := record.pop(key)) in records:
            raise RefusedError(Fault(field=key, index=index, message=f"{id_!r} comes twice."))
        records[id_] = record
    return records
