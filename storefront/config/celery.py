"""The Celery app. Its one task, `ira.run`, is given a job's id."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "storefront.config.settings")
app = Celery("ira", broker=settings.BROKER_URL)
