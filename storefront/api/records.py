"""Products and customers as callers send them, in the shape that the importer's writers take."""

from collections.abc import Sequence
from typing import Annotated, Any

from django.core.exceptions import ValidationError
from django.core.validators import URLValidator, validate_email
from pydantic import AfterValidator, BaseModel, Field, PlainSerializer

from storefront.api.errors import Fault, RefusedError
from storefront.api.fields import LARGEST_INTEGER, Id, Money, ProductId, Sent, example, text
from storefront.catalogue.ids import without_point_zero
from storefront.catalogue.models import Product, Store
from storefront.importing.cells import attribute_name, attribute_text
from storefront.importing.extras import VariantFields
from storefront.importing.paths import parse_paths

MAX_LINKS = 100
MAX_TRAITS = 100
MAX_ALIASES = MAX_VARIANTS = 2_500
MUG: dict[str, Any] = {"name": "Example mug", "price": 12.5, "active": False}
MUG |= {"attributes": {"material": "enamel"}}
SHOPPER: dict[str, Any] = {"name": "Example Shopper", "demographics": {"region": "north"}}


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
    Field(
        max_length=MAX_TRAITS,
        description=f"At most {MAX_TRAITS}, merged with those stored. Null removes a name.",
    ),
    AfterValidator(_as_cells),
]
Amount = Annotated[Money, PlainSerializer(float)]
Url = Annotated[str, text(2000), _valid(URLValidator(["http", "https"]))]
Paths = Annotated[list[Annotated[str, text(1000)]], AfterValidator(parse_paths)]


class ProductChanges(Sent):
    """A field that is left out keeps its value. A new product's name is its id unless given."""

    model_config = example(**MUG)

    name: Annotated[str, text(500)] = Field(default_factory=str, min_length=1)
    description: Annotated[str, text(100_000)] = ""
    categories: Paths = Field([], max_length=MAX_LINKS, examples=[["Books > Crime"]])
    price: Amount | None = None
    cost: Amount | None = None
    stock: Annotated[int, Field(ge=-LARGEST_INTEGER, le=LARGEST_INTEGER)] | None = None
    active: bool = True
    image_url: Url = ""
    url: Url = ""
    brand: Annotated[str, text(200)] = ""
    variants: list[VariantFields] = Field(
        [], max_length=MAX_VARIANTS, description="All of them. They give its price and stock."
    )
    aliases: list[Id] = Field([], max_length=MAX_ALIASES, description="Such as variants' SKUs.")
    attributes: Traits = {}


class NativeProduct(ProductChanges):
    model_config = example(product_id="example-mug", **MUG)

    product_id: ProductId


class CustomerChanges(Sent):
    """A field that is left out keeps its value."""

    model_config = example(**SHOPPER)

    name: Annotated[str, text(200)] = ""
    email: Annotated[str, text(254), _valid(validate_email)] = ""
    mail_consent: bool = Field(False, description="True never undoes an unsubscribe.")
    personalised: bool = Field(True, description="True undoes an opt-out only in a PUT.")
    demographics: Traits = {}


class NativeCustomer(CustomerChanges):
    model_config = example(customer_id="example-shopper", **SHOPPER)

    customer_id: Id


class Written(BaseModel):
    created: int = 0
    updated: int = 0
    unchanged: int = 0


class Deleted(BaseModel):
    deleted: int


def as_record(sent: BaseModel, **id_: str) -> Any:
    """What it states."""
    record = sent.model_dump(exclude_unset=True, by_alias=True) | id_
    return record | ({"all_variants": True} if "variants" in record else {})


def as_records(sent: Sequence[BaseModel], key: str, ids: Sequence[str]) -> list[Any]:
    """An id that comes twice is refused: one of the two would be lost."""
    seen = set[str]()
    for index, id_ in enumerate(ids):
        if id_ in seen:
            raise RefusedError(Fault(field=key, index=index, message=f"{id_!r} comes twice."))
        seen.add(id_)
    return [as_record(each, **{key: id_}) for each, id_ in zip(sent, ids, strict=True)]


def stored_ids(store: Store, product_ids: Sequence[str]) -> list[str]:
    """`12.0` is `12`, unless the store has a product with that very id."""
    doubtful = [id_ for id_ in product_ids if id_.endswith(".0")]
    products = Product.objects.filter(store=store, external_id__in=doubtful)
    literal = set(products.values_list("external_id", flat=True))
    return [id_ if id_ in literal else without_point_zero(id_) for id_ in product_ids]
