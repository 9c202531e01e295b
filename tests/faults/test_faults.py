"""After each test, the `site` fixture checks that every acknowledged upload is scored once."""

import signal
import socket
import sqlite3
from contextlib import closing, contextmanager

import pytest
import redis

from leaderboard.jobs.worker import MAX_ATTEMPTS
from tests.support import course
from tests.support.site import QUICK_ARCHIVE, SLOW_ARCHIVE
from tests.support.waiting import is_runnable, wait_until

pytestmark = pytest.mark.faults


def wait_for_verdict(site, response):
    query = f"SELECT verdict FROM submissions_submission WHERE id = {response.json()['id']}"
    return wait_until(lambda: site.fetch_rows(query)[0][0])


def connect_to_broker(site):
    return closing(
        sqlite3.connect(site.directory / "broker.sqlite3", timeout=60, isolation_level=None)
    )


@contextmanager
def suspend_processes(site, pids):
    """Stop `pids` while holding the locks, since SQLite cannot revoke a stopped process's lock."""
    with closing(site.connect()) as database:
        if site.mode == "sqlite":
            database.execute(f"ATTACH '{site.directory / 'broker.sqlite3'}' AS broker")
            database.execute("BEGIN IMMEDIATE")
        else:
            database.execute("SELECT pg_advisory_lock(hashtext('nerboard'))")
        site.send_signal(pids, signal.SIGSTOP)
        # On a busy machine a thread can run on after the signal, long enough to take a lock.
        wait_until(lambda: not any(map(is_runnable, pids)))
    try:
        yield
    finally:
        site.send_signal(pids, signal.SIGCONT)


def test_a_worker_is_killed_in_the_middle_of_a_run(site):
    response = site.submit(SLOW_ARCHIVE)
    site.send_signal([site.wait_for_busy_worker()])
    assert wait_until(lambda: site.fetch_rows("SELECT 1 FROM jobs_job WHERE attempts = 2"))
    assert wait_for_verdict(site, response) == "ok"


def test_the_web_server_is_killed_in_the_middle_of_an_upload(site):
    token = site.server.logins[course.LECTURER]["token"]
    request_head = (
        f"POST /api/v1/assignments/titles/submissions HTTP/1.1\r\nHost: localhost\r\n"
        f"Authorization: Bearer {token}\r\nContent-Type: multipart/form-data; boundary=b\r\n"
        f"Content-Length: {len(QUICK_ARCHIVE) + 200}\r\n\r\n"
        '--b\r\nContent-Disposition: form-data; name="file"; filename="proj1.tar.gz"\r\n\r\n'
    )
    with socket.create_connection(("127.0.0.1", site.port)) as client:
        client.sendall(request_head.encode() + QUICK_ARCHIVE[:100])
        with site.upload_concurrently():
            site.send_signal(site.server.find_children("gunicorn"))
    assert site.submit().status_code == 201
    owners = site.fetch_rows(
        "SELECT role FROM submissions_submission JOIN assignments_member m ON m.id = owner_id"
    )
    assert set(owners) == {("student",)}


def test_everything_is_killed_at_once(site):
    response = site.submit(SLOW_ARCHIVE)
    site.wait_for_busy_worker()
    with site.upload_concurrently():
        site.send_signal(site.server.find_children())
        for service in (site.database, site.redis) if site.mode == "postgresql" else ():
            service.crash()
            service.start()
    site.stop()
    site.start()
    assert wait_for_verdict(site, response) == "ok"


def test_the_broker_is_down_during_an_upload(site):
    with connect_to_broker(site) as broker:
        if site.mode == "sqlite":
            broker.execute("BEGIN IMMEDIATE")
        else:
            site.redis.crash()
        try:
            assert wait_for_verdict(site, site.submit()) == "ok"
            assert "The broker is unavailable" in site.log.read_text()
        finally:
            if site.mode == "postgresql":
                site.redis.start()
    assert site.share_dataset().status_code == 201
    assert wait_until(lambda: site.server.get("/healthz").json()["checks"]["broker"] == "ok")


@pytest.mark.parametrize("fault", ["flushed", "doubled"])
def test_messages_are_lost_or_delivered_twice(site, fault):
    def drop_or_duplicate_messages():
        if site.mode == "sqlite":
            statement = "DELETE FROM kombu_message"
            if fault == "doubled":
                statement = "UPDATE kombu_message SET visible = 1"
            with connect_to_broker(site) as broker:
                return broker.execute(statement).rowcount
        with redis.Redis.from_url(site.redis.url) as broker:
            messages = broker.lrange("sandbox", 0, -1)
            if messages and fault == "doubled":
                return broker.lpush("sandbox", *messages)
            return broker.flushall() and messages

    with suspend_processes(site, site.server.find_children("sandbox-")):
        # Redis hands the first messages to the workers' open connections.
        wait_until(lambda: site.submit().status_code == 201 and drop_or_duplicate_messages())
    assert wait_for_verdict(site, site.submit()) == "ok"


def test_the_database_is_down_for_longer_than_a_lease(site):
    response = site.submit(SLOW_ARCHIVE)
    site.wait_for_busy_worker()
    with site.upload_concurrently():
        if site.mode == "sqlite":
            # SQLite has no server. The closest fault is a writer that holds its lock.
            with closing(site.connect()) as database:
                database.execute("BEGIN IMMEDIATE")
                wait_until(lambda: site.server.get("/healthz").json()["checks"]["workers"] != "ok")
        else:
            log_length = len(site.log.read_text())
            site.database.crash()
            rejection = site.submit()
            wait_until(lambda: "will be tried again" in site.log.read_text()[log_length:])
            health = wait_until(lambda: (reply := site.server.get("/healthz")).is_error and reply)
            site.database.start()
            assert (rejection.status_code, health.json()["checks"]["database"]) == (503, "failing")
    assert wait_for_verdict(site, response) == "ok"
    assert site.share_dataset().status_code == 201


def test_a_worker_resumes_after_its_lease_has_expired(site):
    response = site.submit(SLOW_ARCHIVE)
    with suspend_processes(site, [worker_pid := site.wait_for_busy_worker()]):
        assert wait_for_verdict(site, response) == "ok"
    expected_log = f"[{worker_pid}]: The job practice_run of {response.json()['id']} lost its claim"
    assert wait_until(lambda: expected_log in site.log.read_text())


def test_a_job_that_keeps_killing_its_worker_is_a_system_error_and_alerts_staff(site):
    response = site.submit(SLOW_ARCHIVE)
    for attempt in range(1, MAX_ATTEMPTS + 1):
        query = f"SELECT 1 FROM jobs_job WHERE attempts = {attempt} AND stage = 'Testing'"
        wait_until(lambda query=query: site.fetch_rows(query))
        site.send_signal([site.wait_for_busy_worker()])
    assert wait_for_verdict(site, response) == "system_error"
    subject = "nerboard: A job ended in a system error"
    wait_until(lambda: [message for message in site.mail.messages if message["Subject"] == subject])

    lecturer = site.create_staff_client()
    assert "A job ended in a system error" in lecturer.get("/a/titles/").text
    headers = {"X-CSRFToken": lecturer.cookies["csrftoken"]}
    assert lecturer.post("/a/titles/staff/queue/retry/", headers=headers).status_code == 302


def test_staff_are_alerted_when_the_workers_stall(site):
    wait_until(lambda: not site.fetch_rows("SELECT 1 FROM operations_alert"))
    mail_count = len(site.mail.get_messages(course.LECTURER_ADDRESS))
    with suspend_processes(site, site.server.find_children("celery")):
        site.submit()
        mail = site.mail.wait_for_message(course.LECTURER_ADDRESS, mail_count + 1)
        assert mail["Subject"] == "nerboard: The queue has stalled"
        assert wait_until(lambda: site.server.get("/healthz?strict").status_code == 503)
        assert site.server.get("/healthz").status_code == 200
    assert wait_until(lambda: not site.fetch_rows("SELECT 1 FROM operations_alert"))


def test_the_log_of_all_the_faults_contains_no_secret(site):
    secrets = [(site.directory / "secret-key").read_text(), course.PASSWORD]
    secrets += [login["token"] for login in site.server.logins.values()]
    for name in ("DATABASE_URL", "REDIS_URL") if site.mode == "postgresql" else ():
        secrets.append(site.environ[name].rpartition("@")[0].rpartition(":")[2])
    log = site.log.read_text()
    assert [secret for secret in secrets if secret in log] == []
