from django.urls import path

from storefront.console.frame import Link
from storefront.console.operations import views

LINKS = [Link("Jobs", "console:jobs")]
urlpatterns = [
    path("jobs/", views.jobs, name="jobs"),
    path("jobs/rebuild/", views.rebuild, name="rebuild"),
    path("jobs/<int:job>/retry/", views.retry, name="retry-job"),
]
