"""Wake-up messages, and the connection to the broker."""

import os
import subprocess
import sys

import pytest

from leaderboard.celery import DRAIN_TASK, app
from leaderboard.jobs.broker import prepare_broker


def test_a_wake_up_reaches_its_own_queue_once(settings):
    if settings.REDIS_URL:
        pytest.skip("this is about the SQLite broker")
    prepare_broker()
    with app.connection_for_read() as broker:
        look = broker.default_channel.basic_get
        assert look("sandbox", no_ack=True) is None
        app.send_task(DRAIN_TASK, queue="sandbox")
        found = [look(queue, no_ack=True) for queue in ("reference", "sandbox", "sandbox")]
    assert list(map(bool, found)) == [False, True, False]


def test_a_secure_redis_must_show_a_good_certificate():
    show = "from leaderboard.celery import app; print(repr(app.connection_for_write().ssl))"
    variables = {
        "REDIS_URL": "rediss://127.0.0.1",
        "DJANGO_SETTINGS_MODULE": "leaderboard.settings",
    }
    shown = subprocess.check_output([sys.executable, "-c", show], env=os.environ | variables)
    assert b"CERT_REQUIRED" in shown
