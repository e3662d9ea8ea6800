from django.urls import path
from django.views.generic import TemplateView

from storefront.accounts.views import AskForLink, ChoosePassword

urlpatterns = [
    path("password_reset/", AskForLink.as_view(), name="password_reset"),
    path("password_reset/", AskForLink.as_view(), name="admin_password_reset"),
    path(
        "password_reset/sent/",
        TemplateView.as_view(template_name="accounts/sent.html"),
        name="password_reset_done",
    ),
    path("reset/<uidb64>/<token>/", ChoosePassword.as_view(), name="password_reset_confirm"),
]
