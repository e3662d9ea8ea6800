"""Connecting a shop or a feed, its health, and what to add to the shop's site."""

from django.urls import path

from storefront.console.sources import views

urlpatterns = [
    path("sources/", views.sources, name="sources"),
    path("sources/<slug:platform>/", views.connect_source, name="connect-source"),
    path("sources/<slug:platform>/status/", views.status, name="source-status"),
    path("sources/<slug:platform>/sync/", views.sync_now, name="sync-source"),
    path("sources/<slug:platform>/disconnect/", views.disconnect_source, name="disconnect-source"),
    path("sources/<slug:platform>/theme/", views.theme, name="theme"),
]
site_urlpatterns = [path("~connect/", views.new_store, name="new-connected-store")]
