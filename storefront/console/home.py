from django.http import HttpRequest, HttpResponse

from storefront.console.frame import page, staff_view


@staff_view
def home(request: HttpRequest) -> HttpResponse:
    return page(request, None, "home.html")
