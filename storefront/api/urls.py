from django.urls import path

from storefront.api.schema import api
from storefront.api.script import script

calls, app_name, _ = api.urls
urlpatterns = [*calls, path("ira.js", script, name="script")]
