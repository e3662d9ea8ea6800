from django.urls import path

from storefront.accounts.views import AskForLink, ChoosePassword, link_sent

urlpatterns = [
    path("password_reset/", AskForLink.as_view(), name="password_reset"),
    path("password_reset/", AskForLink.as_view(), name="admin_password_reset"),
    path("password_reset/sent/", link_sent, name="password_reset_done"),
    path("reset/<uidb64>/<token>/", ChoosePassword.as_view(), name="password_reset_confirm"),
]
