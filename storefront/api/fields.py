"""The kinds of value that calls share, and their limits."""

from decimal import Decimal
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema

from recommender.registry import ENGINES
from storefront.catalogue.ids import LONGEST_ID, clean_id, literal_id
from storefront.serving.pipeline.request import MAX_RESULTS

MAX_EVENTS = 10_000
MAX_RECORDS = 1_000
LARGEST_INTEGER = 2**31 - 1
EXACT_IN_FLOAT = 2**53
NO_NUL = r"^[^\x00]*$"  # PostgreSQL cannot store one


def _id(value: object) -> str:
    whole = isinstance(value, float) and value.is_integer() and abs(value) < EXACT_IN_FLOAT
    if type(value) not in (str, int) and not whole:
        raise ValueError("An id is text or a whole number.")
    try:
        return clean_id(value)
    except ValidationError as error:
        raise ValueError(error.messages[0]) from None


def _product_id(value: object) -> str:
    """Text keeps a closing `.0`, since a catalogue may have `12.0` beside `12`."""
    id_ = _id(value)
    return literal_id(value) if isinstance(value, str) else id_


def _id_or_blank(value: object) -> str:
    return "" if value is None or value == "" else _id(value)


def text(longest: int) -> Any:
    return Field(max_length=longest, pattern=NO_NUL)


ID_SCHEMA = {"type": "string", "maxLength": LONGEST_ID}
Id = Annotated[str, PlainValidator(_id), WithJsonSchema(ID_SCHEMA | {"minLength": 1})]
ProductId = Annotated[
    str, PlainValidator(_product_id), WithJsonSchema(ID_SCHEMA | {"minLength": 1})
]
IdOrBlank = Annotated[str, PlainValidator(_id_or_blank), WithJsonSchema(ID_SCHEMA)]
Engine = Annotated[str, Field(json_schema_extra={"enum": list(ENGINES)})]
Top = Annotated[int, Field(ge=1, le=MAX_RESULTS)]
Money = Annotated[
    Decimal,
    Field(ge=0, le=10**10),
    AfterValidator(lambda amount: abs(round(amount, 3))),
    WithJsonSchema({"type": "number", "minimum": 0, "maximum": 10**10}),
]


def example(**fields: object) -> ConfigDict:
    """What the documentation page fills in for a body. Its ids are those of no real store."""
    return ConfigDict(json_schema_extra={"examples": [fields]})  # type: ignore[list-item]


class Sent(BaseModel):
    """A JSON object from a caller. A misspelt field is refused, never ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
