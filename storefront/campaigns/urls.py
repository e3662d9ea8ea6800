from django.urls import path

from storefront.campaigns import views

app_name = "campaigns"
urlpatterns = [
    path("advert/<token>/", views.advert, name="advert"),
    path("mailed/<token>/", views.mailed, name="mailed"),
    path("unsubscribe/<token>/", views.unsubscribe, name="unsubscribe"),
]
