from django.urls import path

from storefront.console.frame import Link
from storefront.console.queries import views

LINKS = [
    Link("Rating based query", "console:figure2"),
    Link("Product based query", "console:figure3"),
]
urlpatterns = [
    path("ratings/", views.figure2, name="figure2"),
    path("purchases/", views.figure3, name="figure3"),
]
