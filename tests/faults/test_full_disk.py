"""The data directory is a small tmpfs, which the test fills to the last byte."""

import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

import pytest

from leaderboard.jobs.worker import MAX_ATTEMPTS
from tests.support.paths import NERBOARD
from tests.support.site import SLOW_ARCHIVE
from tests.support.waiting import wait_until

pytestmark = pytest.mark.faults


def test_a_full_disk_refuses_uploads_and_loses_none(unstarted_site, tmp_path):
    site = unstarted_site
    host_copy = shutil.copytree(site.directory, tmp_path / "host-copy")
    bwrap_command = ["bwrap", "--die-with-parent", "--dev-bind", "/", "/"]
    bwrap_command += ["--size", "64000000", "--tmpfs", site.directory]
    copy_command = ["sh", "-c", f'cp -R {host_copy}/. {site.directory} && exec "$@"', "sh"]
    site.serve("--slots", "1", command=[*bwrap_command, *copy_command, NERBOARD, "serve"])
    web_pid = wait_until(lambda: site.server.find_children("gunicorn"))[0]
    disk = Path(f"/proc/{web_pid}/root{site.directory}")

    def connect_to_copy():
        # SQLite would resolve the link in /proc to the test's root, and so to another directory.
        for name in ("nerboard.sqlite3-wal", "nerboard.sqlite3"):
            shutil.copy(disk / name, host_copy)
        return sqlite3.connect(host_copy / "nerboard.sqlite3")

    site.read_file = lambda name: (disk / "files" / name).read_bytes()
    if site.mode == "sqlite":
        site.connect = connect_to_copy
    site.wait_until_healthy()

    assert site.share_dataset().status_code == site.submit(SLOW_ARCHIVE).status_code == 201
    site.wait_for_busy_worker()
    with suppress(OSError), (disk / "filler").open("wb", buffering=0) as filler:
        while filler.write(bytes(1 << 20)):
            pass
    rejection = site.submit()
    assert (rejection.status_code, site.share_dataset().status_code) == (503, 503)
    assert "Try again" in rejection.json()["detail"]
    assert site.server.get("/healthz").json()["checks"]["disk"] in ("failing", "warning")
    # On a full SQLite the job cannot even be requeued, and so has only one attempt.
    attempt_count = 1 if site.mode == "sqlite" else MAX_ATTEMPTS + 1
    wait_until(lambda: site.log.read_text().count("will be tried again") >= attempt_count)

    (disk / "filler").unlink()
    assert site.submit().status_code == 201
    site.assert_all_scored_once()
    assert all(file.stat().st_size for file in disk.glob("files/*/*"))
