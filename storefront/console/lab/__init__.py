from django.urls import URLPattern

from storefront.console.frame import Link

LINKS: list[Link] = []
urlpatterns: list[URLPattern] = []
