"""A store's files: imports by upload, and exports."""

from django.urls import path

from storefront.console.data import views

urlpatterns = [
    path("data/", views.data, name="data"),
    path("data/<slug:what>.csv", views.export, name="export"),
]
# An upload may come before its store. No store's name holds a tilde.
site_urlpatterns = [
    path("~new/", views.new_store, name="new-store"),
    path("~uploads/<int:pk>/", views.upload, name="upload"),
    path("~uploads/<int:pk>/discard/", views.discard, name="discard-upload"),
    path("~uploads/<int:pk>/undo/", views.take_back, name="undo-upload"),
    path("~uploads/<int:pk>/skipped.csv", views.skipped_rows, name="skipped-rows"),
]
