"""Every refusal has one shape, and names the field at fault."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

from django.conf import settings
from django.core.exceptions import TooManyFieldsSent, ValidationError
from django.db import IntegrityError
from django.http import HttpRequest, HttpResponse
from ninja import errors
from pydantic import BaseModel, Field

from storefront.api.wire import json_response

MAX_FAULTS = 20
log = logging.getLogger(__name__)


class Fault(BaseModel):
    field: str
    index: int | None = Field(
        default=None, description="The place in the list that was sent, from 0."
    )
    message: str


class Refusal(BaseModel):
    detail: str
    errors: list[Fault]


class RefusedError(Exception):
    def __init__(self, *faults: Fault, status: int = 422) -> None:
        self.faults, self.status = faults, status


def not_found(field: str, what: str, id_: str) -> RefusedError:
    return RefusedError(Fault(field=field, message=f"There is no {what} {id_!r}."), status=404)


def refused(error: ValidationError, index: int | None = None) -> RefusedError:
    by_field = error.message_dict if hasattr(error, "error_dict") else {"body": error.messages}
    return RefusedError(
        *(Fault(field=name, index=index, message=" ".join(said)) for name, said in by_field.items())
    )


@contextmanager
def at_index(index: int | None) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise refused(error, index) from error


def answer_error(request: HttpRequest, error: Any) -> HttpResponse:
    match error:
        case RefusedError():
            return _faults(error.status, error.faults)
        case ValidationError():
            return answer_error(request, refused(error))
        case errors.ValidationError() if "Transfer-Encoding" in request.headers:
            return refusal(411, "Send the body with a Content-Length, not in chunks.")
        case errors.ValidationError():
            return _faults(422, map(_schema_fault, error.errors))
        case errors.AuthenticationError():
            response = refusal(401, "Send a key of this store as `Authorization: Bearer KEY`.")
            response["WWW-Authenticate"] = "Bearer"
            return response
        case errors.Throttled():
            response = refusal(429, "This address has used the public key too often.")
            response["Retry-After"] = str(error.wait)
            return response
        case errors.HttpError(status_code=400):
            return _faults(400, [Fault(field="body", message=f"Not JSON: {error.__cause__}.")])
        case errors.HttpError():
            return refusal(error.status_code, error.message)
        case TooManyFieldsSent():
            limit = f"A query has at most {settings.DATA_UPLOAD_MAX_NUMBER_FIELDS:,} parameters."
            return _faults(422, [Fault(field="query", message=limit)])
        case IntegrityError():
            log.warning("A call met a concurrent change: %s", error)
            return refusal(409, "The store changed meanwhile. Nothing was stored; send it again.")
    raise error


def refusal(status: int, detail: str, faults: Iterable[Fault] = ()) -> HttpResponse:
    return json_response(Refusal(detail=detail, errors=list(faults)), status)


def _faults(status: int, faults: Iterable[Fault]) -> HttpResponse:
    first, *others = islice(faults, MAX_FAULTS)
    where = "" if first.index is None else f" (item {first.index})"
    return refusal(status, f"{first.field}{where}: {first.message}", [first, *others])


def _schema_fault(error: Mapping[str, Any]) -> Fault:
    """A location is the source, perhaps the view's argument, and then fields and list indexes."""
    source, *place = error["loc"]
    message = error["msg"].removeprefix("Value error, ")
    if source != "body":
        return Fault(field=[step for step in place if isinstance(step, str)][-1], message=message)
    place = place[1:]
    if [type(step) for step in place[:3]] == [str, int, str]:  # a list of objects in an object
        place = place[1:]
    index = place.pop(0) if place and isinstance(place[0], int) else None
    return Fault(field=str(place[0]) if place else source, index=index, message=message)
