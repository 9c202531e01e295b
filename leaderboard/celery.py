"""The Celery app, whose broker is Redis or, by default, an SQLite file."""

import os
import ssl
from queue import Empty
from typing import Any
from urllib.parse import quote

import django
from celery import Celery, signals
from django.conf import settings
from kombu.transport import sqlalchemy

DRAIN_TASK = "nerboard.drain"
_HAS_MESSAGE_SQL = """
    SELECT 1 FROM kombu_message JOIN kombu_queue ON kombu_queue.id = queue_id
    WHERE visible = 1 AND name = ? LIMIT 1
"""


class _PeekingChannel(sqlalchemy.Channel):
    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # kombu's own query takes the write lock, which uploads need, and is several times slower.
        if not self.session.connection().exec_driver_sql(_HAS_MESSAGE_SQL, (queue,)).first():
            raise Empty
        return super()._get(queue)


class FastPollingTransport(sqlalchemy.Transport):
    Channel = _PeekingChannel
    # kombu polls once a second, and passes the option of this name to SQLAlchemy, which rejects it.
    polling_interval = 0.1


def _get_broker_config() -> dict[str, Any]:
    if settings.REDIS_URL:
        timeouts = {"socket_connect_timeout": 1, "socket_timeout": 2}
        # By default, kombu does not verify the certificate.
        is_secure = settings.REDIS_URL.startswith("rediss:")
        return {
            "broker_url": settings.REDIS_URL,
            "broker_use_ssl": is_secure and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            "broker_transport_options": {"max_retries": 0, **timeouts},
        }
    return {
        "broker_url": f"sqlite:///{quote(str(settings.BROKER_FILE))}",
        "broker_transport": f"{__name__}:FastPollingTransport",
        "broker_transport_options": {"max_retries": 0},
    }


@signals.import_modules.connect
def _set_up_django(**_: object) -> None:
    django.setup()


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "leaderboard.settings")
# Celery's fix-up for Django would make every process import from the current directory first.
app = Celery("nerboard", include=["leaderboard.server.celery_worker"], fixups=[])
app.add_defaults(
    lambda: {
        **_get_broker_config(),
        "broker_connection_max_retries": None,
        "broker_connection_retry_on_startup": True,
        "task_ignore_result": True,
        # A lost notification costs a few seconds; an upload must not wait for the broker.
        "task_publish_retry": False,
        "worker_cancel_long_running_tasks_on_connection_loss": True,
        "worker_enable_remote_control": False,
        "worker_hijack_root_logger": False,
        "worker_prefetch_multiplier": 1,
    }
)
