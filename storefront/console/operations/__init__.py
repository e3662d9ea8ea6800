from django.urls import path

from storefront.console.operations import views

urlpatterns = [
    path("jobs/", views.jobs, name="jobs"),
    path("jobs/rebuild/", views.rebuild, name="rebuild"),
    path("jobs/<int:job>/retry/", views.retry, name="retry-job"),
]
