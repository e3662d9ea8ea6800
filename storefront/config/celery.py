"""The Celery app. Its one task, `ira.run`, wakes a worker to take jobs from the database."""

import os

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "storefront.config.settings")
os.environ.setdefault("CELERY_SKIP_CHECKS", "true")  # the checks would import every view

app = Celery("ira", broker=settings.BROKER_URL)
app.conf.update(
    task_ignore_result=True,
    task_publish_retry=False,  # the scheduler sends again
    # No limit: kombu never frees the slot of a message whose acknowledgement failed, so a worker
    # with a limit takes nothing more after an outage of the broker.
    worker_prefetch_multiplier=0,
    worker_enable_remote_control=False,
    worker_hijack_root_logger=False,
    worker_redirect_stdouts=False,
    worker_cancel_long_running_tasks_on_connection_loss=False,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
)
if settings.REDIS_URL:
    app.conf.broker_transport_options = {"socket_connect_timeout": 2, "socket_timeout": 10}
else:
    from kombu.transport.sqlalchemy import Transport

    Transport.polling_interval = 0.25  # as a transport option it would reach SQLAlchemy, and raise
