from django.urls import path

from storefront.console.connect import views

urlpatterns = [
    path("connect/", views.connect, name="connect"),
    path("connect/status/", views.status, name="connect-status"),
    path("connect/shop/", views.switch_shop, name="switch-shop"),
    path("connect/keys/", views.new_secret_key, name="new-key"),
    path("connect/keys/<int:pk>/", views.edit_key, name="key"),
    path("connect/keys/<int:pk>/revoke/", views.revoke_key, name="revoke-key"),
]
