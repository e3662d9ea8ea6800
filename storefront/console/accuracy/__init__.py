from django.urls import path

from storefront.console.accuracy.views import accuracy
from storefront.console.frame import Link

LINKS = [Link("Accuracy", "console:accuracy")]
urlpatterns = [path("accuracy/", accuracy, name="accuracy")]
