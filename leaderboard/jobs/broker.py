"""Notifications through the broker. They only cut latency: workers also poll for jobs."""

import logging
import sqlite3
import time
from contextlib import closing

from django.conf import settings
from kombu import Queue

from leaderboard.celery import DRAIN_TASK, app
from leaderboard.jobs.models import QueueName

# Nothing is sent for this long after a failure, so that each upload need not wait for a timeout.
_BACKOFF_SECONDS = 5
_failed_at = -float("inf")

logger = logging.getLogger(__name__)


def notify_workers(queue: QueueName) -> None:
    global _failed_at
    # The training worker only polls: a message would block the Celery thread that it shares.
    if queue == QueueName.TRAINING or time.monotonic() < _failed_at + _BACKOFF_SECONDS:
        return
    try:
        app.send_task(DRAIN_TASK, queue=queue.value)
    except Exception as error:
        _failed_at = time.monotonic()
        logger.warning("The broker is unavailable, so jobs start a little later: %s", error)


def ping_broker() -> None:
    """Raise an exception if the broker does not respond."""
    with app.connection_for_write() as connection:
        Queue(QueueName.SANDBOX.value).bind(connection.default_channel).queue_declare()


def prepare_broker() -> None:
    """Create the SQLite broker's tables and queues, before any process can race to create them."""
    if settings.REDIS_URL:
        return
    with closing(sqlite3.connect(settings.BROKER_FILE)) as broker:
        broker.execute("PRAGMA journal_mode=WAL")
    with app.connection_for_write() as connection:
        for queue in QueueName:
            Queue(queue.value).bind(connection.default_channel).purge()


def delete_delivered_messages() -> None:
    """Delete the SQLite broker's delivered messages, which kombu would keep for ever."""
    if not settings.REDIS_URL:
        with closing(sqlite3.connect(settings.BROKER_FILE)) as broker, broker:
            broker.execute("DELETE FROM kombu_message WHERE NOT visible")
