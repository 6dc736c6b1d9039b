"""The Celery app. Its one task wakes this process's worker pool, which takes its work from the database."""

import logging
import time
from collections.abc import Callable

from celery import Celery
from django.conf import settings
from kombu.transport import sqlalchemy

from jobs.wakeup import TASK

_log = logging.getLogger(__name__)

# Set here because, as a transport option, it would be passed to SQLAlchemy, which refuses it.
sqlalchemy.Transport.polling_interval = 0.1

# No Django fix-up: the task doesn't touch the database.
app = Celery("sombench", fixups=[])
app.config_from_object(settings, namespace="CELERY")


def listen(wake: Callable[[], None]) -> None:
    """Run a Celery worker in this thread, for good. Signals are left to the caller."""

    @app.task(name=TASK)
    def woken() -> None:
        wake()
        _prune()

    while True:
        try:
            app.WorkController(
                pool="solo", concurrency=1, without_gossip=True, without_mingle=True, without_heartbeat=True
            ).start()
        except (Exception, SystemExit) as error:
            # Only its type: the message may quote the broker's URL, with the password.
            _log.warning(
                "The broker can't be used (%s). Jobs still run, and start a little later.", type(error).__name__
            )
        time.sleep(settings.JOB_LEASE_SECONDS)


def _prune() -> None:
    """The SQL transport only marks a message as delivered."""
    with app.connection_for_write() as broker:
        if isinstance(broker.transport, sqlalchemy.Transport):
            channel = broker.default_channel
            with channel.session as session:
                session.query(channel.message_cls).filter_by(visible=False).delete()
                session.commit()
