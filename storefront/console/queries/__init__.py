from django.urls import path

from storefront.console.queries import views

urlpatterns = [
    path("ratings/", views.figure2, name="figure2"),
    path("purchases/", views.figure3, name="figure3"),
]
