from django.urls import path

from storefront.console.accuracy.views import accuracy

urlpatterns = [path("accuracy/", accuracy, name="accuracy")]
