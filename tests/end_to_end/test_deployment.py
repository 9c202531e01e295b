"""docker-compose.yml and deploy/, run as far as they can be without Docker or systemd."""

import os
import re
import shlex
import shutil
import socket
import ssl
import subprocess
import sys
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from benchmarks.services import create_database, find_free_port
from leaderboard.server.gunicorn import close_after_draining
from ner_core.formats.limits import MEGABYTE
from tests.support.paths import CHECKOUT_ROOT, NERBOARD
from tests.support.s3 import run_s3_bucket
from tests.support.site import QUICK_ARCHIVE, Site
from tests.support.waiting import wait_until

COMPOSE = (CHECKOUT_ROOT / "docker-compose.yml").read_text()


def test_compose_publishes_only_the_web_and_relaxes_security_only_for_the_worker():
    services = yaml.safe_load(COMPOSE)["services"]
    default_services = {
        name: service for name, service in services.items() if "profiles" not in service
    }
    assert list(default_services) == ["web", "worker", "postgres", "redis"]
    assert all("healthcheck" in service for service in default_services.values())
    assert [port for service in default_services.values() for port in service.get("ports", [])] == [
        "127.0.0.1:8000:8000"
    ]
    assert [name for name, service in services.items() if "security_opt" in service] == ["worker"]
    assert set(re.findall(r"\$\{\w*PASSWORD(..)", COMPOSE)) == {":?"}


def test_the_services_of_compose_work_as_plain_processes(tmp_path, postgresql, redis_server):
    site, database = Site(tmp_path / "data"), urlsplit(create_database(postgresql))
    broker = urlsplit(redis_server.url)
    passwords = {"POSTGRES_PASSWORD": database.password, "REDIS_PASSWORD": broker.password}
    text = re.sub(r"\$\{(\w+):[?-](.*?)}", lambda match: passwords.get(match[1], match[2]), COMPOSE)
    replacements = {
        "postgres:5432/nerboard": f"127.0.0.1:{database.port}{database.path}",
        "redis:6379": f"127.0.0.1:{broker.port}",
        "0.0.0.0": "127.0.0.1",
        "8000": str(site.port),
    }
    services = yaml.safe_load(
        re.sub("|".join(replacements), lambda match: replacements[match[0]], text)
    )["services"]
    web, worker = services["web"], services["worker"]
    assert web["environment"] == worker["environment"]
    site.environ |= {name: str(value) for name, value in web["environment"].items()}
    site.environ["PATH"] = f"{NERBOARD.parent}:{os.environ['PATH']}"

    def is_healthy(service):
        return site.launch(*service["healthcheck"]["test"][1:]).wait() == 0

    with site:
        site.launch(*worker["command"])
        wait_until(lambda: "Waiting for a web server" in site.log.read_text())
        assert not is_healthy(web)
        site.launch(*worker["command"])
        site.serve(command=web["command"])
        site.add_course()
        assert site.submit().status_code == site.share_dataset().status_code == 201
        site.assert_all_scored_once()
        assert wait_until(lambda: "ok  sandbox: 2 slots" in site.run("doctor").stdout)
        assert is_healthy(web)
        assert is_healthy(worker)
        site.stop()
        assert not is_healthy(worker)


def test_a_worker_elsewhere_needs_only_the_database_the_broker_and_s3(
    tmp_path, postgresql, redis_server
):
    shared = {"DATABASE_URL": create_database(postgresql), "REDIS_URL": redis_server.url[:-1] + "1"}
    with run_s3_bucket() as (bucket, s3), Site(tmp_path / "web", **shared, **s3) as site:
        site.read_file = lambda name: bucket.Object(f"ner/{name}").get()["Body"].read()
        site.add_course()
        site.serve("--no-workers")
        misconfigured_worker = site.launch(
            NERBOARD, "worker", "--data", tmp_path / "astray", NERBOARD_S3=""
        )
        site.launch(NERBOARD, "worker", "--data", tmp_path / "worker", "--slots", "1")
        response = site.submit()
        assert response.status_code == site.share_dataset().status_code == 201
        site.assert_all_scored_once()
        assert not list(tmp_path.glob("*/files"))
        download = f"/a/titles/submissions/{response.json()['id']}/download/"
        assert site.create_staff_client().get(download).content == QUICK_ARCHIVE
        assert wait_until(lambda: "Waiting for the site's files" in site.log.read_text())
        assert misconfigured_worker.poll() is None

        assert site.run("backup", backup := tmp_path / "backup.zip").returncode == 0
        assert Site(tmp_path / "restored").run("restore", backup).returncode == 0
        restored = {
            f"ner/{path.parent.name}/{path.name}"
            for path in (tmp_path / "restored").glob("files/*/*")
        }
        assert restored == {item.key for item in bucket.objects.all() if "site-" not in item.key}


def test_draining_a_refused_upload_stops_at_max_bytes():
    server, client = socket.socketpair()
    thread = threading.Thread(target=close_after_draining, args=(server, MEGABYTE))
    thread.start()
    with client, pytest.raises(ConnectionError):
        client.sendall(bytes(10 * MEGABYTE))
    thread.join()


@pytest.fixture(scope="module")
def proxied(tmp_path_factory):
    """The unit's own command and variables, behind the example nginx, with a real certificate."""
    directory, https_port, http_port = (
        tmp_path_factory.mktemp("proxied"),
        find_free_port(),
        find_free_port(),
    )
    unit = (CHECKOUT_ROOT / "deploy/nerboard.service").read_text()
    environ = dict(pair.split("=") for pair in re.search("\nEnvironment=(.*)", unit)[1].split())
    del environ["NERBOARD_DATA"], environ["NERBOARD_CACHE"]
    _, *arguments = shlex.split(re.search("ExecStart=(.*)", unit)[1])
    site = Site(directory / "data", NERBOARD_URL=f"https://localhost:{https_port}", **environ)

    openssl_command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost "
        "-addext subjectAltName=DNS:localhost -keyout privkey.pem -out fullchain.pem"
    )
    subprocess.run(openssl_command.split(), cwd=directory, check=True, capture_output=True)
    example = (CHECKOUT_ROOT / "deploy/nginx.conf").read_text()
    for old, new in {
        "/etc/letsencrypt/live/ner.example.edu": str(directory),
        "ner.example.edu": "localhost",
        "127.0.0.1:8000": f"127.0.0.1:{site.port}",
        "listen 80;": f"listen 127.0.0.1:{http_port};",
        "listen 443": f"listen 127.0.0.1:{https_port}",
    }.items():
        example = example.replace(old, new)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temp_paths = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
    (directory / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; events {{}} http {{ {temp_paths}\n{example} }}"
    )
    with site:
        site.add_course()
        nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
        site.launch(nginx, "-p", directory, "-c", "nginx.conf", "-e", "stderr")
        site.serve("--no-workers", command=(NERBOARD, *arguments))
        site.public_url = site.environ["NERBOARD_URL"]
        site.ssl_context = ssl.create_default_context(cafile=directory / "fullchain.pem")
        yield site


@pytest.mark.xdist_group("proxied")
class TestBehindTheProxy:
    def test_djangos_own_checks_are_clean(self, proxied):
        command = [sys.executable, CHECKOUT_ROOT / "manage.py", "check", "--deploy"]
        result = subprocess.run(command, env=proxied.environ, capture_output=True, text=True)
        assert result.stdout == "System check identified no issues (0 silenced).\n"

    def test_cookies_are_secure_and_the_address_is_the_clients_own(self, proxied):
        transport = httpx.HTTPTransport(verify=proxied.ssl_context, local_address="127.0.0.7")
        headers = {"X-Forwarded-For": "203.0.113.9"}
        browser = proxied.create_staff_client(
            proxied.public_url, transport=transport, headers=headers
        )
        assert {(c.name, c.secure) for c in browser.cookies.jar} >= {
            ("sessionid", True),
            ("csrftoken", True),
        }
        assert "max-age" in browser.get("/a/titles/").headers["Strict-Transport-Security"]
        assert "127.0.0.7 POST /accounts/login/: 302" in proxied.log.read_text()
        assert browser.get("/", headers={"Host": "elsewhere.example"}).status_code == 400

    def test_only_the_health_check_answers_without_https(self, proxied):
        assert proxied.server.get("/healthz").status_code == 200
        assert proxied.server.get("/a/").headers["Location"] == f"{proxied.public_url}/a/"

    def test_a_one_time_link_is_not_logged(self, proxied):
        token = "cz1abc-0123456789abcdef0123456789abcdef"
        link = f"{proxied.public_url}/accounts/welcome/MQ/{token}/"
        httpx.post(link, verify=proxied.ssl_context, trust_env=False)
        assert "POST /accounts/welcome/MQ/[hidden]/" in proxied.log.read_text()
        assert token not in proxied.log.read_text()

    def test_an_upload_of_unknown_length_is_refused_with_a_reason(self, proxied):
        address = f"{proxied.server.url}/api/v1/assignments/titles/submissions"
        response = httpx.post(address, content=iter([QUICK_ARCHIVE]), trust_env=False)
        assert (response.status_code, "Content-Length" in response.text) == (411, True)

    @pytest.mark.parametrize("is_logged_in", [True, False])
    @pytest.mark.parametrize("path", ["/a/titles/datasets/", "/api/v1/assignments/titles/datasets"])
    def test_an_oversized_upload_always_gets_the_sites_413(self, proxied, path, is_logged_in):
        with closing(
            proxied.create_staff_client(proxied.public_url, verify=proxied.ssl_context)
        ) as client:
            if is_logged_in:
                token = proxied.server.logins["z0000149"]["token"]
                client.headers["Authorization"] = f"Bearer {token}"
            else:
                client.cookies.clear()
            body = bytes(30 * MEGABYTE)
            responses = (client.post(path, content=body, timeout=60) for _ in range(20))
            results = [(reply.status_code, "at most 5 MB" in reply.text) for reply in responses]
        assert results == [(413, True)] * 20

    def test_an_oversized_upload_is_refused_before_its_body_is_sent(self, proxied):
        with socket.create_connection(("127.0.0.1", proxied.port), timeout=30) as client:
            client.sendall(
                b"POST /api/v1/assignments/titles/datasets HTTP/1.1\r\nHost: localhost\r\n"
                b"X-Forwarded-Proto: https\r\nContent-Length: 100000000\r\n\r\n"
            )
            assert client.recv(12) == b"HTTP/1.1 413"
            # A client that reads only after it has sent the whole body must not get a TCP reset.
            client.sendall(bytes(100_000_000))

    def test_slow_clients_block_nobody_and_are_timed_by_their_last_byte(self, proxied):
        upload = httpx.Request("POST", "http://localhost", files={"file": QUICK_ARCHIVE})
        body, token = upload.read(), proxied.server.logins["z0000150"]["token"]
        head = (
            "POST /api/v1/assignments/titles/submissions HTTP/1.1\r\nHost: localhost\r\n"
            f"X-Forwarded-Proto: https\r\nAuthorization: Bearer {token}\r\n"
            f"Content-Type: {upload.headers['Content-Type']}\r\nContent-Length: {len(body)}\r\n\r\n"
        ).encode()
        request_bytes = head + body
        with ExitStack() as stack:
            for sent_count in [0, 30, len(request_bytes) - 10] * 100:
                client = stack.enter_context(socket.create_connection(("127.0.0.1", proxied.port)))
                client.sendall(request_bytes[:sent_count])
            assert proxied.server.get("/healthz").status_code == 200
            assert proxied.fetch_rows("SELECT 1 FROM submissions_submission") == []
            before = datetime.now(UTC)
            client.sendall(request_bytes[sent_count:])
            assert client.recv(12) == b"HTTP/1.1 201"
        ((received_at,),) = proxied.fetch_rows("SELECT received_at FROM submissions_submission")
        assert datetime.fromisoformat(f"{received_at}Z") >= before
