"""`nerboard serve` as a real process: its defaults, its children and its shutdown."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.support import factories
from tests.support.paths import NERBOARD
from tests.support.server import run_server
from tests.support.waiting import wait_until

SERVE_COMMAND = (NERBOARD, "serve")
pytestmark = pytest.mark.xdist_group("serve")

PASSWORD = "correct-horse-9"


def get_serve_error(*arguments):
    result = subprocess.run(
        [*SERVE_COMMAND, *arguments], capture_output=True, text=True, timeout=120
    )
    assert result.returncode == 1
    return result.stderr


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    # Characters that are special in a URL must not break the broker's URL.
    data = tmp_path_factory.mktemp("site") / "my data; 100%?"
    for name in ("numpy", "kombu", "sqlalchemy", "whitenoise"):
        data.with_name(f"{name}.py").write_text("open(__file__ + '.ran', 'w')")
    with run_server(data, "--slots", "1", command=SERVE_COMMAND, cwd=data.parent) as server:
        yield server


def test_nothing_is_imported_from_the_working_directory(server):
    def are_workers_healthy():
        return server.get("/healthz").json()["checks"]["workers"] == "ok"

    wait_until(lambda: list(server.directory.parent.glob("*.ran")) or are_workers_healthy())
    assert list(server.directory.parent.glob("*.ran")) == []


def test_the_defaults_are_safe(server):
    assert server.url.startswith("http://127.0.0.1:")
    assert server.get("/healthz").json()["status"] == "ok"
    assert server.get("/healthz", headers={"Host": "elsewhere.example"}).status_code == 400
    assert "DEBUG" not in server.get("/no/such/page").text
    assert len((server.directory / "secret-key").read_text()) >= 50
    assert not [path for path in server.directory.iterdir() if path.stat().st_mode & 0o077]


def test_assets_are_compressed_and_cacheable(server):
    stylesheet = re.search(r'href="(\S+\.css)"', server.get("/accounts/login/").text)[1]
    headers = server.get(stylesheet).headers
    assert headers["Content-Encoding"] == "gzip"
    assert "immutable" in headers["Cache-Control"]


def test_the_taggers_modules_import_one_another_by_their_latest_hashed_names(server):
    names = json.loads((server.directory / "static/staticfiles.json").read_text())["paths"]
    main = server.get(f"/static/{names['tagger/main.js']}").text
    imported = {f"tagger/{name}" for name in re.findall(r'from "\./(\S+)"', main)}
    assert imported
    assert imported <= set(names.values())


def test_a_client_that_is_still_sending_a_refused_upload_gets_the_response(server):
    def send_oversized_body(chunk_size):
        address = "127.0.0.1", urlsplit(server.url).port
        with socket.create_connection(address, 30) as client:
            client.sendall(b"POST /accounts/login/ HTTP/1.1\r\nHost: localhost\r\n")
            client.sendall(b"Content-Length: 1000000000\r\n\r\n")
            for _ in range(20_000_000 // chunk_size):
                client.sendall(bytes(chunk_size))
            assert client.recv(1024).startswith(b"HTTP/1.1 413")

    with ThreadPoolExecutor(8) as clients:
        list(clients.map(send_oversized_body, [2048, 16384, 65536] * 10))


def test_a_busy_port_or_directory_is_refused_with_a_remedy(server, tmp_path):
    assert "--port" in get_serve_error("--data", tmp_path, "--port", server.url.rpartition(":")[2])
    assert "already serving" in get_serve_error("--data", server.directory, "--port", "0")


@pytest.mark.parametrize("child", ["gunicorn", "reference-0", "sandbox-3"])
def test_a_child_that_dies_is_restarted(server, child):
    old_pids = wait_until(lambda: server.find_children(child))
    os.kill(old_pids[0], signal.SIGKILL)
    wait_until(lambda: (pids := server.find_children(child)) and not set(pids) & set(old_pids))
    assert server.get("/healthz").status_code == 200


@pytest.fixture(scope="module")
def restarted_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("restarted") / "data"


@pytest.mark.parametrize(
    "signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=lambda s: s.name
)
def test_stopping_leaves_no_process_behind(restarted_directory, signal_number):
    with run_server(restarted_directory, "--slots", "1", command=SERVE_COMMAND) as server:
        server.get("/healthz")
        assert len(server.find_children("celery")) == 4
        server.process.send_signal(signal_number)
        assert server.process.wait(60) == (-signal_number if signal_number == signal.SIGKILL else 0)
        assert wait_until(lambda: not server.find_children(), timeout=30)
        assert signal_number == signal.SIGKILL or "Traceback" not in server.output


@pytest.mark.browser
def test_a_lecturer_sets_up_a_site_whose_sandbox_is_fixed_later(tmp_path, page):
    (bin_directory := tmp_path / "bin").mkdir()
    for tool in ("unshare", "mount", "setpriv", "choom", "ldconfig"):
        (bin_directory / tool).symlink_to(shutil.which(tool, path=f"{os.environ['PATH']}:/sbin"))

    with run_server(
        tmp_path / "data", "--slots", "1", command=SERVE_COMMAND, PATH=str(bin_directory)
    ) as site:
        site.get("/healthz")
        page.goto(link := wait_until(lambda: re.search(r"http\S+/first/\S+", site.output))[0])
        page.get_by_label("Staff number").fill("z9000001")
        page.get_by_label("Password", exact=True).fill(PASSWORD)
        page.get_by_label("Password confirmation").fill(PASSWORD)
        page.get_by_role("button", name="Create the account").click()
        page.get_by_role("link", name="New assignment").click()
        assert site.get(link.removeprefix(site.url)).status_code == 404

        page.get_by_label("Title").fill("Titles")
        page.get_by_label("Short name").fill("titles")
        page.get_by_label("Due date").fill("2099-01-31")
        texts = factories.TRAINING, factories.IN_DOMAIN, factories.OUT_OF_DOMAIN
        for field, text in zip(("Training set", "In-domain", "Out-of-domain"), texts, strict=True):
            (file := tmp_path / field).write_bytes(factories.make_tsv(*text))
            page.get_by_label(field).set_input_files(file)
        page.get_by_role("button", name="Create assignment").click()
        expect(page.get_by_text("Open to its members")).to_be_visible()

        wait_until(
            lambda: (
                page.goto(f"{site.url}/a/titles/submissions/") and page.get_by_role("alert").count()
            )
        )
        expect(page.get_by_role("alert")).to_contain_text("sudo apt-get install bubblewrap")
        (file := tmp_path / "proj1.tar.gz").write_bytes(factories.make_word_archive("Judge"))
        page.get_by_label("Archive").set_input_files(file)
        page.get_by_role("button", name="Submit archive").click()
        expect(page.get_by_text("Waiting for a sandbox")).to_be_visible()

        (bin_directory / "bwrap").symlink_to(shutil.which("bwrap"))
        expect(page.get_by_role("heading", name="Practice run ✓ Passed")).to_be_visible()

    assert "holds a real site" in get_serve_error("--demo", "--data", site.directory, "--port", "0")
    with run_server(site.directory, "--no-workers") as restarted:
        assert restarted.get("/healthz").status_code == 200
        assert "/first/" not in restarted.output
