from django.urls import path

from storefront.console.search import views

urlpatterns = [
    path("search/", views.search, name="search"),
    path("search/delete/", views.delete, name="search-delete"),
]
