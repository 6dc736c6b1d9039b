"""Sends the Celery message that wakes a worker. It only saves time: a worker also looks for jobs by itself."""

import logging

from django.conf import settings

TASK = "jobs.wake"
_log = logging.getLogger(__name__)


def wake_a_worker() -> None:
    from celery import Celery  # slow to import, and most commands never send a message

    try:
        with Celery(set_as_current=False, fixups=[]) as app:
            app.config_from_object(settings, namespace="CELERY")
            with app.connection_for_write() as broker:
                broker.ensure_connection(max_retries=0)
                app.send_task(TASK, connection=broker, retry=False, ignore_result=True)
    except Exception as error:
        # Only its type: the message may quote the broker's URL, with the password.
        _log.warning("The broker can't be reached (%s). A worker will find the job anyway.", type(error).__name__)
