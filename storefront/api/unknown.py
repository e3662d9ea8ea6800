"""The URLs under /api/ that name no call."""

from django.http import HttpRequest, HttpResponse
from django.urls import re_path
from django.views.decorators.csrf import csrf_exempt

from storefront.api.errors import refusal


@csrf_exempt
def no_such_call(request: HttpRequest) -> HttpResponse:
    return refusal(404, "There is no such call. /api/v1/docs lists them.")


urlpatterns = [re_path("", no_such_call)]
