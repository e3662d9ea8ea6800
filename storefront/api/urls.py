from django.http import HttpRequest, HttpResponse
from django.urls import path, re_path
from django.views.decorators.csrf import csrf_exempt

from storefront.api.errors import refusal
from storefront.api.schema import api


@csrf_exempt
def no_such_call(request: HttpRequest) -> HttpResponse:
    return refusal(404, "There is no such call. /api/v1/docs lists them.")


urlpatterns = [path("v1/", api.urls), re_path("", no_such_call)]
