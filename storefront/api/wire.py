"""JSON in and out, by pydantic's parser: it is quick, and refuses NaN and broken Unicode."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja.parser import Parser
from ninja.renderers import BaseRenderer
from pydantic_core import from_json, to_json

JSON = "application/json"


class JsonParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        return from_json(request.body.decode("utf-8-sig"), allow_inf_nan=False)


class JsonRenderer(BaseRenderer):
    media_type = JSON

    def render(self, request: HttpRequest, data: Any, *, response_status: int) -> bytes:
        return to_json(data, inf_nan_mode="null")


def json_response(data: object, status: int = 200) -> HttpResponse:
    """Skips the validation of the response, for the calls that a page waits for."""
    return HttpResponse(to_json(data, inf_nan_mode="null"), JSON, status)
